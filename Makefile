# Every target does its own set-up: a virtual environment in .venv and a release build.

PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
PYTEST := $(BIN)/pytest --quiet --numprocesses 2

.PHONY: demo test lint bench build tools

demo: build
	$(BIN)/gramian demo

# The later runs of each suite take the paths of processors with narrower vectors.
test: build .venv/has-test
	cargo test --locked --package gramian-core
	GRAMIAN_SIMD=avx2 cargo test --locked --package gramian-core --tests
	GRAMIAN_SIMD=portable cargo test --locked --package gramian-core --tests
	$(PYTEST)
	GRAMIAN_SIMD=avx2 $(PYTEST) tests/ngram tests/compression
	GRAMIAN_SIMD=portable $(PYTEST) tests/ngram tests/compression

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=python $(BIN)/lint-imports
	cargo fmt --all --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --locked --workspace --all-targets -- -D warnings

bench: build .venv/has-bench
	$(BIN)/python benches/run.py $(DATA)

build: .venv/has-build
	VIRTUAL_ENV=$(abspath .venv) $(BIN)/maturin develop --release --locked --extras plot

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

$(BIN)/python: | tools
	$(PYTHON) -m venv .venv

tools:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	  echo "gramian needs Python 3.11 or later, and '$(PYTHON)' is missing or older."; \
	  echo "Install it, or name yours: make PYTHON=/path/to/python"; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { \
	  echo "Python's venv module is missing. On Debian and Ubuntu: apt install python3-venv"; exit 1; }
	@cargo --version >/dev/null 2>&1 || { \
	  echo "gramian needs Rust 1.89 or later, and 'cargo' is missing. Install it with rustup."; exit 1; }
	@$${CC:-cc} --version >/dev/null 2>&1 || { \
	  echo "gramian needs a C compiler, and 'cc' is missing. Install gcc or clang."; exit 1; }
