PYTHON ?= python3
export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)

.PHONY: install run test lint bench results lock

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet uv==0.14.0
	.venv/bin/uv pip install --quiet --compile-bytecode -r requirements.lock -e .
	.venv/bin/python -m compileall -q src
	touch $@

# DVC needs a git repository, which a downloaded zip lacks.
run: install
	@test -e .git || git init --quiet
	dvc repro

test: install
	pytest -n 2 --dist loadfile

lint: install
	ruff check .
	ruff format --check .
	mypy
	lint-imports

bench: install
	python benchmarks/speed.py

results: install
	python benchmarks/results.py

lock: install
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate pyproject.toml -o requirements.lock
