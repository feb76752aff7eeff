# Each target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := pytest --numprocesses auto --maxprocesses 4 --dist loadfile --max-worker-restart 0

.PHONY: demo test test-lowest test-newest lint bench

demo: .venv/base.installed
	$(BIN)/creditml demo

test: .venv/test.installed
	$(BIN)/$(PYTEST)

# The tests with the lowest versions that pyproject.toml allows, or the newest that PYTHON gets.
# Each has a fresh environment, and its own kernel cache, since Numba's version may differ.
ENVS ?= $(CURDIR)/.venv
test-lowest: RESOLUTION := lowest-direct
test-newest: RESOLUTION := highest
test-lowest test-newest: test-%: .venv/versions.installed
	$(BIN)/uv venv --quiet --clear --seed --python $(PYTHON) $(ENVS)/$*
	$(BIN)/uv pip install --python $(ENVS)/$* --resolution $(RESOLUTION) --editable ".[test]"
	NUMBA_CACHE_DIR=$(ENVS)/$*-kernels $(ENVS)/$*/bin/$(PYTEST)

lint: .venv/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench.installed
	$(BIN)/python -m benchmarks --write $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter-out base,$*),[$*])"
	touch $@
