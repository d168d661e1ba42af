# make sim    co-simulate the cores; SIM=icarus and FORMATS=e4m1,e2m1 narrow it
# make test   lint, type-check, run the tests, then `make sim`
# make test-slow  the proofs, and the tests that need synthesis, a browser, a wheel or a long run
# make explore  find the cheapest design for the glyphs; the report is in build/explore
# make soc    run firmware on a LiteX SoC with a core in it; soc-ulx3s makes its bitstream
# make bench  time every command and function; BENCHES="growth sweep" narrows it
# make bench-fpga  place and route the cores of docs/measurements.md, and time the CPU too
# make cost-model  refit the area estimates of `assocore explore`, and check them
# make mutate, formal, coverage, soak   check the checks; see docs/test-plan.md
#
# Each target first makes the environment in .venv. Paths are relative, so that the checkout's own
# may have spaces.

PYTHON ?= python3
BIN := .venv/bin
ONE_CORE := OPENBLAS_NUM_THREADS=1
# Hundreds of tests start the command, and each would compile its modules again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(ONE_CORE) $(BIN)/python -m pytest -n auto --dist worksteal -rfEs
PACKAGES := base cli fpga golden hdl learning quant readers sim spec studies
# SCRIPT runs all the parts of a script in bench/, and SCRIPT:PART:PART only those.
BENCHES ?= growth:functions:commands:latency arithmetic files sweep:baseline explore \
	learning:hopfield:large product_training:phases cosim:speed:conformance
BROWSERS := chromium chromium-browser google-chrome

.PHONY: sim test test-slow lint pytest explore bench bench-fpga cost-model simulators browser clean
.PHONY: soc soc-ulx3s soc-tools
.NOTPARALLEL:

sim: .venv/installed simulators
	@$(BIN)/python -m assocore.cli regress --on "$$SIM" --formats "$$FORMATS" \
		--junit build/sim/results.xml --failures build/sim/failures

test: lint pytest sim

lint: .venv/installed-dev
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	@mkdir -p build/view/assocore
	@for name in $(PACKAGES); do ln -sfn ../../../$$name build/view/assocore/$$name; done
	@ln -sf ../../../api/__init__.py build/view/assocore/
	$(BIN)/python -m mypy
	PYTHONPATH=build/view $(BIN)/lint-imports

pytest: .venv/installed-dev simulators
	$(PYTEST) -m "not slow" --junitxml build/pytest.xml

test-slow: .venv/installed-dev simulators browser soc-tools
	$(PYTEST) -m slow --timeout 900 --junitxml build/pytest-slow.xml

# Afresh each time, since a folder keeps the models that an older checkout trained.
explore: .venv/installed simulators
	rm -rf build/explore
	$(BIN)/python -m assocore.cli explore examples/upper.csv examples/lower.csv \
		--probe-errors 0.05 --min-success 0.95 -o build/explore

soc: .venv/installed-soc soc-tools
	$(ONE_CORE) $(BIN)/python examples/soc/run.py

soc-ulx3s: .venv/installed-dev soc-tools
	$(ONE_CORE) $(BIN)/python examples/soc/run.py --ulx3s

bench: .venv/installed-dev simulators
	for script in $(BENCHES); do \
		$(ONE_CORE) $(BIN)/python bench/$$(echo $$script | sed 's/^[^:]*/&.py/; s/:/ /g') || exit; done

bench-fpga: .venv/installed-bench
	$(ONE_CORE) $(BIN)/python bench/fpga.py

cost-model: .venv/installed-dev
	$(ONE_CORE) $(BIN)/python bench/fit_cost.py

# Installs one of Debian's packages, but only where that needs no password.
define apt_install
	command -v apt-get >/dev/null || exit 0; \
	if [ "$$(id -u)" = 0 ]; then as_root=; elif sudo -n true 2>/dev/null; then as_root="sudo -n"; \
	else exit 0; fi; \
	echo "Installing $(1) with apt-get"; \
	{ $$as_root apt-get update -qq && $$as_root apt-get install -qqy $(1); } >/dev/null || true
endef

# The tests open the report of `explore` in a browser. In CI they fail without one.
browser:
	@for name in $(BROWSERS); do command -v $$name >/dev/null && exit 0; done; \
	$(call apt_install,chromium)

# The firmware's compiler, and the libraries of LiteX's simulator.
soc-tools:
	@command -v riscv64-unknown-elf-gcc >/dev/null && exit 0; \
	$(call apt_install,gcc-riscv64-unknown-elf)
	@printf '#include <%s>\n' event2/event.h json-c/json.h zlib.h | cc -E - >/dev/null 2>&1 && exit 0; \
	$(call apt_install,libevent-dev libjson-c-dev zlib1g-dev)

# assocore finds or fetches simulators itself. If it has none, Debian's Icarus is the last resort.
simulators: .venv/installed
	@case "$$SIM" in verilator|amaranth) exit 0;; esac; \
	$(BIN)/python -c 'from assocore.sim.simulators import *; find_simulator("icarus")' 2>/dev/null \
		&& exit 0; \
	$(call apt_install,iverilog)

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; name it in PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@

.venv/installed-soc: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[soc]"
	@touch $@

.venv/installed-bench: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	@touch $@

clean:
	rm -rf build .venv

include verif/targets.mk
