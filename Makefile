PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin

.PHONY: demo test lint export refresh readme lab docs browser-test chromium-test firefox-test

demo: $(VENV)/.library
	$(BIN)/modsel compare examples/puromycin.py --seed 1
	$(BIN)/modsel compare examples/gorilla.py --seed 1
	$(BIN)/modsel phylo modsel/data/primates.nex
	$(BIN)/modsel phylo modsel/data/primates.nex -m HKY+G -m TPM2u+G -m GTR+G --evidence --seed 1
	$(BIN)/modsel mixed modsel/data/sleepstudy.csv "Reaction ~ Days + (1|Subject)" "Reaction ~ Days + (Days|Subject)" --evidence --seed 1

test: $(VENV)/.dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python tools/run_notebooks.py $(NBS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

export: $(VENV)/.dev
	$(BIN)/nbdev_export

# Run the notebooks again and store their outputs, and the README. NBS="nbs/a.ipynb nbs/guides" chooses some.
refresh: export
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python tools/refresh.py $(NBS)
	$(BIN)/python tools/readme.py

readme:
	$(MAKE) refresh NBS=nbs/index.ipynb

# Copy the book to modsel-book/ and open it. ARGS="--no-browser" and the like go to `modsel lab`.
lab: $(VENV)/.lab
	$(BIN)/modsel lab $(ARGS)

docs: $(VENV)/.dev
	$(BIN)/python tools/build_site.py

# Needs Chromium and Firefox, which each set the formulas in their own way. It checks the site and the report, and drives JupyterLab.
browser-test: chromium-test firefox-test

chromium-test: docs
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -p no:cacheprovider tests/test_site.py tests/test_lab.py tests/test_report.py

firefox-test: docs
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -p no:cacheprovider tests/test_site.py tests/test_report.py --browser firefox

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.library: settings.ini setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.lab: settings.ini setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[lab]"
	touch $@ $(VENV)/.library

$(VENV)/.dev: settings.ini setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.library $(VENV)/.lab
