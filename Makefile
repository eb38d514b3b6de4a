PYTHON ?= python3
BIN := .venv/bin

.PHONY: install benchmark test

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

benchmark: install
	$(BIN)/actionbench run experiment=smoke

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2
