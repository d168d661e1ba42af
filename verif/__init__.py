"""Checks of the checks: planted faults, proofs, coverage and the soak. See docs/test-plan.md."""
