PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint browser docs

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/harness run quickstart

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# Where no browser can be had, the report's tests skip and say so.
browser: setup
	command -v chromium >/dev/null || $(BIN)/playwright install chromium || true

test: lint browser
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

docs: setup
	$(BIN)/python docs/reference.py > docs/reference.md
