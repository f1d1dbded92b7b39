PYTHON ?= python3
VENV ?= .venv
DIR ?= $(HOME)/Pictures
# Quoted for the shell, with a leading ~ left for dedupd to expand.
QUOTED_DIR = '$(subst ','\'',$(value DIR))'
ifeq ($(origin DIR),file)
QUOTED_DIR = "$$HOME/Pictures"
endif

.PHONY: run test test-all lint long

run: $(VENV)/.base
	$(VENV)/bin/dedupd run $(QUOTED_DIR) $(ARGS)

test: $(VENV)/.dev
	$(VENV)/bin/pytest -n auto $(ARGS)

test-all: $(VENV)/.dev
	$(VENV)/bin/pytest -n auto -m 'not long and not oracle' $(ARGS)

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	for system in linux darwin win32; do \
		$(VENV)/bin/mypy --platform $$system --cache-dir .mypy_cache/$$system || exit; done
	$(VENV)/bin/lint-imports --no-cache

long:
	LONG=1 .ci/run

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.base
