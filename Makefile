PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin

.PHONY: demo test lint stubs bench manual

demo: .venv/installed
	$(BIN)/glassmine demo -o out

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stubs: .venv/installed-dev
	$(BIN)/python -m glassmine.estimators.stub > src/glassmine/estimators/__init__.pyi
	$(BIN)/ruff format --quiet src/glassmine/estimators/__init__.pyi

manual: .venv/installed-dev
	$(BIN)/mkdocs build --strict

# RACES picks some, as in `make bench RACES="cart logistic"`.
bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(RACES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
