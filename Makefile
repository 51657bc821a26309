PYTHON ?= python3
VENV = .venv
export VIRTUAL_ENV := $(CURDIR)/$(VENV)
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)

.PHONY: install run test quick lint bench results lock

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml requirements.lock
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet uv==0.14.0
	$(VENV)/bin/uv pip install --quiet --compile-bytecode -r requirements.lock -e .
	$(VENV)/bin/python -m compileall -q src
	touch $@

# DVC needs a git repository, which a downloaded zip lacks.
run: install
	@test -e .git || git init --quiet
	dvc repro

test: install
	pytest -n 2 --dist loadfile

quick: install
	pytest -n 2 --dist loadfile -m "not server and not slow"

lint: install
	ruff check .
	ruff format --check .
	mypy
	lint-imports

bench: install
	python benchmarks/speed.py

results: install
	python benchmarks/results.py

# One version of each package for every Python, so that colleagues can open each other's models.
lock: install
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--fork-strategy fewest --no-annotate pyproject.toml -o requirements.lock
