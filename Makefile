PYTHON ?= python3
export OUT ?= speed.json
export EPOCHS ?= 40
BIN := .venv/bin

.PHONY: install benchmark speed test

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

benchmark: install
	$(BIN)/actionbench run experiment=smoke

speed: install
	$(BIN)/python -m benchmarks.speed "$$CLIPS" --output "$$OUT" --epochs "$$EPOCHS"

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist worksteal
