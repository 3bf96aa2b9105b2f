# Needs only make and Python 3.14 or later. uv is installed into .tools unless it is on the PATH.
PYTHON ?= python3
PINNED_VERSION := $(shell cat .python-version)
UV := $(or $(shell uv --version >/dev/null 2>&1 && command -v uv),.tools/uv/bin/uv)

# A pyenv shim fails in this directory if pyenv lacks PINNED_VERSION, so retry from outside it.
PRINT_EXECUTABLE := $(PYTHON) -c 'import sys; print(sys.executable)'
DEFAULT_PYTHON := "$$($(PRINT_EXECUTABLE) 2>/dev/null || (cd / && $(PRINT_EXECUTABLE)))"
UV_SYNC := $(UV) sync --quiet --locked --inexact

.PHONY: demo test test-model lint install install-extras

# `check` exits 1 when it reports a warning, which is expected for the sample essay.
demo: install
	cd fixtures/course && ../../.venv/bin/plagls check essay.md; test $$? -eq 1

test: install-extras
	.venv/bin/pytest -n auto --dist loadfile -ra

# Downloads the default embedding model (480 MB). Fails, and does not skip, without the extra.
test-model: install-extras
	.venv/bin/python -c 'import onnxruntime'
	.venv/bin/pytest -m default_model

lint: install-extras
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

install-extras: EXTRAS := --all-extras
install install-extras: $(UV)
	@if $(UV) python find --quiet --no-project $(PINNED_VERSION) >/dev/null 2>&1 || \
	    $(UV) python install --no-bin --no-registry $(PINNED_VERSION); then \
	  $(UV_SYNC) --python $(PINNED_VERSION) $(EXTRAS); \
	else \
	  echo "Python $(PINNED_VERSION) is not installed and could not be downloaded." \
	    "Using $$($(DEFAULT_PYTHON) --version) without the 'meaning' extra," \
	    "whose onnxruntime dependency needs $(PINNED_VERSION). Its tests are skipped." >&2; \
	  $(UV_SYNC) --python $(DEFAULT_PYTHON) $(if $(EXTRAS),$(EXTRAS) --no-extra meaning); \
	fi

.tools/uv/bin/uv:
	@echo "Installing uv into .tools/uv"
	@$(DEFAULT_PYTHON) -m venv .tools/uv
	@.tools/uv/bin/python -m pip install --quiet --disable-pip-version-check uv
