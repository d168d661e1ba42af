name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # assocore gets Verilator and Icarus through micromamba.
      - uses: mamba-org/setup-micromamba@v2
      # The report's tests need Chromium on PATH. The runner has one; `make` installs one otherwise.
      - run: make browser
      # The tests, and firmware on a LiteX SoC, whose compiler and libraries come from apt.
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: |
            build/pytest*.xml
            build/sim
            build/soc/*.txt
