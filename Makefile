PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin

.PHONY: demo test lint export refresh

demo: $(VENV)/.library
	$(BIN)/modsel compare examples/puromycin.py --seed 1
	$(BIN)/modsel compare examples/gorilla.py --seed 1
	$(BIN)/modsel phylo modsel/data/primates.nex
	$(BIN)/modsel phylo modsel/data/primates.nex -m HKY+G -m TPM2u+G -m GTR+G --evidence --seed 1

test: $(VENV)/.dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/nbdev_test --do_print --timing

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

export: $(VENV)/.dev
	$(BIN)/nbdev_export

# Run the notebooks again and store their outputs. NBS="nbs/a.ipynb nbs/guides" chooses some.
refresh: export
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python tools/refresh.py $(NBS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.library: settings.ini setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: settings.ini setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.library
