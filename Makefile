PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
TOOLS ?= $(CURDIR)/.tools

.PHONY: demo test test-web test-tools test-hosts mutants bench example pins

demo: $(VENV)/.product
	$(BIN)/loop demo

test: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q -n auto

# Needs Chromium on PATH.
test-web: $(VENV)/.development
	$(BIN)/pytest -q -m web

# Needs npm, the network, gh, actionlint, and the Go and Maven packages that .ci/run names.
# Tries the wheel, pre-commit, husky, gh and real test runners.
test-tools: $(VENV)/.development $(TOOLS)/node/.installed
	LOOP_TOOLS=$(TOOLS) $(BIN)/pytest -q -n auto -m tools

# Needs Linux, Chromium, npm, ripgrep and Node.js 22.19 or newer. The agents see no network but loopback, and none of your environment.
test-hosts: $(VENV)/.development $(TOOLS)/hosts/.installed
	env -i PATH="$$PATH" LOOP_TOOLS=$(TOOLS) unshare $$([ "$$(id -u)" = 0 ] && printf %s -n || printf %s -rn) \
		sh -c 'ip link set lo up && exec "$$@"' - $(BIN)/pytest -q -n 2 -m hosts $(ARGS)

# Breaks engine/ in one small way at a time, and counts the breaks that tests/engine/ notices. It leaves properties and
# module-level tables as they are. `mutmut results` lists the survivors, and `mutmut show NAME` shows one.
mutants: $(VENV)/.mutants
	rm -rf .mutants
	$(BIN)/mutmut run $(ARGS)
	$(BIN)/mutmut export-cicd-stats
	$(BIN)/python tests/engine/mutation_score.py .mutants/mutmut-cicd-stats.json

# Times the product as a user installs it, not the editable checkout.
bench:
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q ".[mcp,web]"
	.venv-bench/bin/python benchmarks/run.py $(ARGS)

example: $(VENV)/.development
	LOOP_WRITE_EXAMPLE=1 $(BIN)/pytest -q tests/test_documents.py -k example

pins: $(VENV)/.development
	LOOP_RECORD_PINS=1 $(BIN)/pytest -q tests/test_pinned.py

$(VENV)/.product: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.development: $(VENV)/.product
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

$(VENV)/.mutants: $(VENV)/.development
	$(BIN)/pip install -q -e ".[mutants]"
	touch $@

$(TOOLS)/node/.installed: Makefile
	npm install --prefix $(TOOLS)/node --no-package-lock vitest@3 jest@29 jest-junit@16 husky@9 @commitlint/cli@19 @commitlint/config-conventional@19
	touch $@

$(TOOLS)/hosts/.installed: Makefile
	npm install --prefix $(TOOLS)/hosts/claude @anthropic-ai/claude-code@2.1.358
	npm install --prefix $(TOOLS)/hosts/codex @openai/codex@0.177.4
	npm install --prefix $(TOOLS)/hosts/gemini @google/gemini-cli@0.72.0
	npm install --prefix $(TOOLS)/hosts/opencode opencode-ai@1.19.5
	npm install --prefix $(TOOLS)/hosts/pi @earendil-works/pi-coding-agent@1.11.0
	cd $(TOOLS)/hosts/claude/node_modules/@anthropic-ai/claude-code && node install.cjs
	cd $(TOOLS)/hosts/opencode/node_modules/opencode-ai && node postinstall.mjs
	touch $@
