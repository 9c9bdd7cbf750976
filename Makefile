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

test: .venv/.installed-dev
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
