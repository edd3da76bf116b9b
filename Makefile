# Each target first sets up .venv, so a fresh checkout needs nothing but Python 3.12 or later.
PYTHON ?= $(shell for p in python3 python3.12 python3.13 python3.14; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && echo $$p && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Tests run in two processes, and a thread pool in each would only slow them down.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PATH="$(abspath $(BIN)):$$PATH" \
	$(BIN)/pytest --numprocesses 2 --dist worksteal

.PHONY: docs demo test test-slow lint lab peers benchmark papers

demo: $(VENV)/with-dev
	@$(BIN)/python -m bayescrowd.demo $(DATASET)

test: $(VENV)/with-dev
	$(PYTEST) -m "not nuts and not slow"

lint: $(VENV)/with-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# The tests that are marked slow or run NUTS, the notebooks, and the examples in the README and docs.
test-slow: $(VENV)/with-dev
	$(PYTEST) -m "nuts or slow" -o python_files="test_*.py examples.py" --nbmake tests notebooks

docs: $(VENV)/with-docs
	rm -rf docs/api build/manual
	$(BIN)/python -m sphinx --quiet --fail-on-warning --conf-dir docs . build/manual
	@echo "Open build/manual/README.html"

lab: $(VENV)/with-notebooks
	$(BIN)/jupyter lab notebooks

# Crowd-Kit's Wawa fails with the scikit-learn in constraints.txt, so an older one goes before it.
peers: $(VENV)/with-benchmark
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(VENV)/peers scikit-learn==1.7.2
	PYTHONPATH=$(VENV)/peers $(BIN)/python benchmarks/peers.py

benchmark: peers
	set -e; for script in link_categories consensus link_prior_ratings ratings rates known_items dependence predictions questions \
			settings side_data speed calls selection planning campaign grid samplers; do \
		$(BIN)/python benchmarks/$$script.py; done

papers: $(VENV)/with-dev
	$(BIN)/python benchmarks/venanzi.py
	$(BIN)/python benchmarks/kara.py

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "Python 3.12 or later is needed: make PYTHON=/path/to/it" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@
