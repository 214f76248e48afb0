PYTHON ?= python3
BIN := .venv/bin
TEAM ?= .team
FUZZ_SECONDS ?= 600

.PHONY: demo team test test-slow fuzz lint docs picture bench bench-quality

demo: .venv/installed
	$(BIN)/retro demo

team: .venv/installed-team
	$(BIN)/retro team up --team "$(TEAM)"

test: .venv/installed-test
	$(BIN)/pytest -n 2

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow -n 2 --dist loadfile --no-loadscope-reorder

fuzz: .venv/installed-test
	$(BIN)/python -m pip install --quiet --editable '.[fuzz]'
	$(BIN)/python -m retro_pipeline_tests.sources.fuzz -max_total_time=$(FUZZ_SECONDS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python -m docs.generate

picture: .venv/installed-dev
	$(BIN)/python docs/picture.py

# ONLY=PART runs one part. SAVE=1 keeps the figures in benchmarks/results/, from which `make docs` fills the manual.
BENCH_OPTIONS = $(addprefix --only ,$(ONLY)) $(if $(SAVE),--save)

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.speed $(BENCH_OPTIONS)

bench-quality: .venv/installed-bench
	$(BIN)/python -m benchmarks.quality $(BENCH_OPTIONS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-team: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[team]'
	@touch $@ .venv/installed

# Torch goes first, or sentence-transformers picks a build with gigabytes of CUDA.
.venv/installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m pip install --quiet --editable '.[api,models,qdrant,test]'
	@touch $@ .venv/installed

.venv/installed-dev: .venv/installed-test
	$(BIN)/python -m pip install --quiet --editable '.[api,models,qdrant,team,test,dev]'
	@touch $@

# Otava pins an old numpy and brings clients for databases and Slack; its analysis needs none of that.
.venv/installed-bench: .venv/installed-test
	$(BIN)/python -m pip install --quiet --editable '.[api,models,qdrant,test,bench]'
	$(BIN)/python -m pip install --quiet --no-deps apache-otava==0.8.0
	@touch $@
