# Every target sets up what it needs. Only Python 3.11+ and make are assumed.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint generated-tests phoenix accuracy bench local-model

demo: $(READY)  ## Generate tests from the demo data and run them, red and then green
	$(BIN)/phoenix2pytest demo

test: $(READY)  ## The whole suite, against real Phoenix servers that it installs and starts
	$(BIN)/pytest tests generated_tests

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

generated-tests: $(READY)  ## Refresh the demo's committed output
	rm -rf generated_tests
	$(BIN)/phoenix2pytest demo --out generated_tests

phoenix: $(READY)  ## A local Phoenix with the demo data, until Ctrl-C
	$(BIN)/python -m scripts.demo_phoenix

accuracy: $(READY)  ## Catch rate and false alarms on the free-prose set
	$(BIN)/python -m benchmarks.accuracy

bench: $(READY)  ## The speed figures in docs/benchmarks.md, but for the one that needs promptfoo
	$(BIN)/python -m compileall -q phoenix2pytest  # as an install would
	for name in generation reading model_overlap tools running recording review web; do \
		$(BIN)/python -m benchmarks.$$name || exit; \
	done

local-model: $(READY)  ## Both model engines against a real local model; slow
	$(BIN)/python -m benchmarks.local_model

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/python -m uv pip install --quiet --compile-bytecode --editable ".[web,dev]"
	touch $@
