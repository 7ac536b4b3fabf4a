PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo ui test lint bench

install: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/corpus-assets demo

ui: install
	test -d "$${CORPUS_ASSETS_DATA:-data}/batches" || $(BIN)/corpus-assets demo
	$(BIN)/corpus-assets ui

test: install
	$(BIN)/pytest -n auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make bench TEXT="pages.warc.wet.gz short.jsonl.gz"
bench: install
	$(BIN)/python benchmarks/all.py $(TEXT)
