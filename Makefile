VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
export OUT ?= speed.json
export EPOCHS ?= 40
BIN := .venv/bin
LOWEST := .venv-lowest
# Later releases of indirect dependencies cannot break `test-lowest`. Move the date when a floor is newer.
RELEASED_BY := 2027-01-08T00:00:00Z
# The tests that lean hardest on other libraries. test_devices needs fake kernels that the lowest torch lacks.
LOWEST_TESTS ?= tests/released tests/datamodules \
	$(patsubst %,tests/baselines/test_%.py,networks pretrained processors weights) \
	$(patsubst %,tests/bench/test_%.py,deploy leaderboard scale_out splits tuning)

.PHONY: install lock benchmark speed test test-lowest

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

# Keeps every pin that pyproject.toml still allows. UPGRADE names packages to move to their latest release.
lock: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version $(VERSION) \
		$(addprefix --upgrade-package=,$(UPGRADE)) --custom-compile-command 'make lock' --output-file requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv

benchmark: install
	$(BIN)/actionbench run experiment=smoke

speed: install
	$(BIN)/python -m benchmarks.speed "$$CLIPS" --output "$$OUT" --epochs "$$EPOCHS"

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist worksteal

$(LOWEST)/installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --exclude-newer $(RELEASED_BY) \
		--compile-bytecode --editable '.[dev]'
	touch $@

test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest --numprocesses 2 --dist worksteal $(LOWEST_TESTS)
