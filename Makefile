PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint bench reproduce

run: .venv/.app
	$(BIN)/phasescope serve $(ARGS)

test: .venv/.test
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.test
	$(BIN)/python -m benchmarks $(ARGS)

# The published searches ran on conda-forge's PySR. Without micromamba, PySR 2 downloads Julia.
reproduce: .venv/.papers
	PHASESCOPE_PYSR_PYTHON=$${PHASESCOPE_PYSR_PYTHON:-$$(command -v micromamba >/dev/null && .ci/julia)} \
	$(BIN)/python -m reproduce $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

# One stamp for each extra of pyproject.toml.
.venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[$*]'
	touch $@
