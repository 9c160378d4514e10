PYTHON ?= python3
BIN := .venv/bin
# The tests spend much of their time waiting for processes.
JOBS ?= $(shell $(PYTHON) -c 'import os; print(min(2 * os.cpu_count(), 16))')

.PHONY: help demo test test-real test-all lint bench soak clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## /{printf "%-17s %s\n", $$1, $$2}' Makefile

demo: .venv/.product ## Run a goal on a small repository, with a scripted agent
	@$(BIN)/midwatch demo

test: .venv/.dev ## The tests that need no large download
	$(BIN)/pytest -q -n $(JOBS) --dist worksteal -m "quick or not (real or slow)"

.PHONY: tools
tools: .venv/.agents .tools/loopx/.installed .tools/.acp .tools/temporal/bin/temporal .tools/conda/bin/git .tools/nextest/bin/cargo-nextest .tools/gitea/bin/gitea

test-real: tools ## The rest: real agent programs, installation and the slow tests
	$(BIN)/pytest -q -n $(JOBS) --dist worksteal -m "(real or slow) and not quick"

test-all: test test-real ## Both

.PHONY: test-newest
test-newest: .tools/newest/.dev ## One in ONE_IN=8 of the quick tests on the newest Python, with a space in every path
	.tools/newest/bin/pytest -q -n $(JOBS) --dist worksteal -m "quick or not (real or slow)" \
	    --one-in $(or $(ONE_IN),8) --basetemp="$${TMPDIR:-/tmp}/midwatch tests $$(id -u)"

.PHONY: record-interface record-store
record-interface: .venv/.dev ## Add new commands, flags, fields and routes to those that must stay
	RECORD=1 $(BIN)/pytest -q tests/released/test_interface.py tests/released/test_stored_names.py

record-store: .venv/.dev ## Keep a store of this release, as NAME=..., for later ones to open
	PYTHONPATH=tests $(BIN)/python -m support.released tests/released/stores/$(or $(NAME),$(error Give a NAME)) src

lint: .venv/.dev ## ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev ## Print the table of docs/performance.md
	@! { command -v temporal || command -v micromamba; } >/dev/null || $(MAKE) -s .tools/temporal/bin/temporal
	@$(BIN)/python benchmarks/run.py

soak: .venv/.dev .tools/gitea/bin/gitea ## A long night of faults, and its audit. Options: SOAK="--tasks 100 --seed 2"
	@PYTHONPATH=tests $(BIN)/python -m soak $(SOAK)

.PHONY: guard-history
guard-history: .venv/.product ## Replay the last N commits of REPO through the guard. CHECK and SETUP are optional
	@$(BIN)/python benchmarks/guard_history.py "$${REPO:?Give a REPO}" -n "$${N:-50}" --check "$$CHECK" --setup "$$SETUP"

clean: ## Remove what the other targets made
	rm -rf .venv .tools dist

.venv/.product: pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "$(PYTHON) has no ensurepip, so it cannot make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c requirements-dev.txt -e .
	@touch $@

.venv/.dev: .venv/.product
	$(BIN)/pip install -q -r requirements-dev.txt
	@touch $@

.venv/.agents: .venv/.dev requirements-agents.txt
	$(BIN)/pip install -q --no-deps -r requirements-agents.txt
	@touch $@

.tools/loopx/.installed: .venv/.product
	$(PYTHON) -m venv .tools/loopx
	.tools/loopx/bin/pip install -q loopx==0.4.8
	@touch $@

.tools/temporal/bin/temporal:
	@{ command -v temporal || command -v micromamba; } >/dev/null || { echo "The fleet's tests need a Temporal server. Put the Temporal CLI, temporal, on PATH, or micromamba, which installs it from conda-forge. Debian packages no temporal." >&2; exit 1; }
	@mkdir -p $(@D)
	if command -v temporal >/dev/null; then ln -sf "$$(command -v temporal)" $@; else \
	    rmdir $(@D) .tools/temporal; \
	    micromamba create -q -y -p "$(CURDIR)"/.tools/temporal --override-channels -c conda-forge temporalio-cli=1.7.0; fi

CONDA = micromamba create -q -y --override-channels -c conda-forge -p

.tools/conda/bin/git:
	$(CONDA) "$(CURDIR)"/.tools/conda git=2.56 uv=0.12

.tools/nextest/bin/cargo-nextest:
	$(CONDA) "$(CURDIR)"/.tools/nextest cargo-nextest=0.9.132

.tools/gitea/bin/gitea:
	$(CONDA) "$(CURDIR)"/.tools/gitea gitea=1.25.5

.tools/newest/.dev: pyproject.toml requirements-dev.txt
	$(CONDA) "$(CURDIR)"/.tools/newest python=3.15 pip
	.tools/newest/bin/python -m pip install -q -r requirements-dev.txt -e .
	@touch $@

.tools/.acp: requirements-npm.txt
	npm install --prefix .tools --no-save --no-package-lock --ignore-scripts --no-audit --no-fund $$(grep -v '^#' $<)
	@touch $@
