PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := $(VENV)/installed

.PHONY: demo test

demo: $(INSTALLED)
	$(BIN)/inkdigit read examples
	rm -rf build/demo
	$(BIN)/inkdigit train --out build/demo
	$(BIN)/inkdigit predict build/demo
	$(BIN)/inkdigit predict build/demo examples/drawing.png

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[train,dev]"
	touch $@
