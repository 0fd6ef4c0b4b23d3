PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
BENCHMARKS ?= vad grading endpointing streams smart_turn smart_turn_speed barge_in simulation timeline

.PHONY: lab test demo setup bench site notebooks lint lock

lab: $(READY)
	$(BIN)/voicecourse start --open work

test: $(READY)
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

demo: $(READY)
	$(BIN)/python -m autograder.demo

setup: $(READY)

bench: $(READY)
	@set -e; for name in $(BENCHMARKS); do echo; echo "== $$name"; $(BIN)/python -m benchmarks.$$name; done

site: $(READY)
	$(BIN)/python -m docs.site

notebooks: $(READY)
	$(BIN)/python -m autograder.masters

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra test --no-annotate --no-header \
		pyproject.toml --output-file requirements.lock

# Tools such as nbgrader start their neighbours by name.
export PATH := $(CURDIR)/$(BIN):$(PATH)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: try make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/voicekit models
	touch $@
