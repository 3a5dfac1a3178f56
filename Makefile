# Every target sets up the virtual environment that it needs. Only Python 3.11+ is assumed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -q -rfEs -n auto --dist worksteal
EXPERIMENTS := asia alarm hut big_dense plant
KERNEL_TESTS := $(addprefix tests/,graph scoring model inference learning api)

.PHONY: report reference test test-slow lint benchmark networks

report: $(VENV)/.runtime
	$(BIN)/bncli bench $(EXPERIMENTS) -o results
	$(BIN)/bncli report results

reference: $(VENV)/.runtime
	$(BIN)/bncli bench $(EXPERIMENTS) --replicates 10 -o results/reference
	$(BIN)/bncli report results/reference

test: $(VENV)/.dev
	$(BIN)/bncli warm-up
	$(PYTEST)

test-slow: $(VENV)/.dev
	$(PYTEST) -m slow
	NUMBA_BOUNDSCHECK=1 $(BIN)/bncli warm-up
	NUMBA_BOUNDSCHECK=1 $(PYTEST) $(KERNEL_TESTS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(SECTIONS)

networks: $(VENV)/.runtime
	$(BIN)/python scripts/make_networks.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[dev]'
	touch $@ $(VENV)/.runtime
