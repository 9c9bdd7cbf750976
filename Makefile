PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
export NO_MKDOCS_2_WARNING := 1

.PHONY: site serve test lint

site: .venv/.installed
	$(BIN)/mkdocs build --strict
	@echo "Open site/index.html"

serve: .venv/.installed
	$(BIN)/mkdocs serve

test: .venv/.installed-dev node_modules/axe-core
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.installed

# Without npm the accessibility tests are skipped, and the rest still run.
node_modules/axe-core:
	-npm install --silent --no-save --no-package-lock --prefix . axe-core@4
