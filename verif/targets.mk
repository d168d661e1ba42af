# Checks of the checks; see docs/test-plan.md. OPTIONS goes to `python -m verif TARGET`.

.PHONY: mutate planted-faults random-faults formal coverage soak

mutate: planted-faults random-faults

planted-faults random-faults coverage soak: .venv/installed-dev simulators
	@$(ONE_CORE) $(BIN)/python -m verif $@ $(OPTIONS)

formal: .venv/installed-dev
	@$(BIN)/python -m verif $@ $(OPTIONS)

test-slow: formal
