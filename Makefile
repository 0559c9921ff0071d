PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: run test test-bounds test-slow lint bench

# Options go in ARGS, as in: make run ARGS="--port 8080"
run: .venv/installed
	$(BIN)/occam serve $(ARGS)

# The tests fill every core, and threads of BLAS would only make them wait for each other.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal
test: .venv/installed-test
	$(PYTEST) -m "not slow" $(ARGS)

# Kernels don't check their indices, so a wrong one can pass unseen. Here it raises IndexError.
KERNEL_TESTS = $(shell find tests/engine -name '*_against_twin.py' -o -name test_cta.py -o -name test_screening.py) \
	tests/engine/loglinear tests/engine/data tests/fuzz/test_occam_files.py tests/fuzz/test_tables.py
test-bounds: .venv/installed-test
	NUMBA_BOUNDSCHECK=1 $(PYTEST) -m "not slow" $(KERNEL_TESTS) $(ARGS)

# One at a time, since they watch how the service shares the machine.
test-slow: .venv/installed-test
	$(BIN)/pytest -m slow $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	OCCAM_DATA_DIR=.venv/lint-data $(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks.run $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "occamweb needs Python 3.11 or later. Name one with PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a minute or two."
	$(INSTALL) -e .
	@touch $@

# Python compiles the modules that it imports sooner than pip compiles them all, if it may keep them.
unexport PYTHONDONTWRITEBYTECODE
.venv/installed-test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --no-compile -e '.[test]'
	@touch $@ .venv/installed

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/installed .venv/installed-test
