# Every target does its own set-up: a virtual environment and a build. See docs/installing.md.

PYTHON ?= python3
OLDEST_PYTHON ?= python3.11
NEWEST_PYTHON ?= python3.15
DATA ?= ../shared/data

# .ci/run sets these three, so that one compilation serves the Rust tests and the Python tests.
VENV ?= .venv
PROFILE ?= dev
PACKAGE ?= build

BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip
INSTALL := install --quiet --no-compile
CARGO_TEST := cargo test --locked --profile $(PROFILE)
EVERY_TEST := ./tests --pyargs gramian
VECTOR_TESTS := $(addprefix tests/,ngram/test_definitions.py ngram/test_selection.py \
	compression/test_parsing.py compression/test_block_sorting.py inexact/test_twins.py \
	learn/test_routes.py)
SLOW_TESTS := $(addprefix tests/,robustness/test_memory.py robustness/test_interrupts.py \
	robustness/test_concurrency.py scale/test_cluster.py)
CHECKED_WHEEL := target/checked-wheel
ARM := aarch64-unknown-linux-gnu
PLATFORMS := x86_64-pc-windows-msvc x86_64-apple-darwin aarch64-apple-darwin
CROSS := $(abspath target/cross)
FUZZ_SECONDS ?= 60

export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: demo build bench docs licenses wheel checked-wheel from-checked-wheel tools lint lint-python \
	lint-rust test test-rust test-python test-avx2 test-portable test-oldest test-newest test-arm \
	check-platforms fuzzers fuzz-readers
.SECONDARY:

demo: build
	$(BIN)/gramian demo

build: $(VENV)/has-build
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --locked --extras plot

bench: build $(VENV)/has-bench
	$(BIN)/python benches/run.py $(DATA)

docs: $(PACKAGE) $(VENV)/has-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs target/docs

# Tests

test: test-rust test-python test-avx2 test-portable

# The later runs take the paths of processors with narrower vectors.
test-rust: | $(BIN)/python
	$(CARGO_TEST) --workspace
	GRAMIAN_SIMD=avx2 $(CARGO_TEST) --workspace --tests --quiet
	GRAMIAN_SIMD=portable $(CARGO_TEST) --workspace --tests --quiet

# The two processes have a core each, and BLAS's idle threads would only spin.
test-python: $(PACKAGE) $(VENV)/has-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses 2 --dist worksteal $(EVERY_TEST)

test-avx2 test-portable: test-%: $(PACKAGE) $(VENV)/has-test
	GRAMIAN_SIMD=$* OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --cases 8 $(VECTOR_TESTS)

test-oldest test-newest: test-%: checked-wheel target/%/has-test
	$(PIP) --python target/$*/bin/python $(INSTALL) --no-deps --force-reinstall $(CHECKED_WHEEL)/*.whl
	OPENBLAS_NUM_THREADS=1 target/$*/bin/pytest --quiet --cases 1 -o cache_dir=target/$*/cache \
	  $(addprefix --ignore=,$(SLOW_TESTS)) $(EVERY_TEST)

test-arm:
	@command -v qemu-aarch64 >/dev/null && command -v aarch64-linux-gnu-gcc >/dev/null || { \
	  echo "On Debian: apt install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross"; exit 1; }
	@test -d "$$(rustc --print target-libdir --target $(ARM))" || { \
	  echo "Rust has no standard library for Arm here. Run: rustup target add $(ARM)"; exit 1; }
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
	cargo test --locked --profile checked --package gramian-core --target $(ARM)

# Type-checks the Rust and the Python for Windows and macOS. Nothing is linked or run.
check-platforms: $(CROSS)/ready $(VENV)/has-test $(VENV)/has-lint $(VENV)/has-cross
	PATH=$(CROSS)/bin:$(abspath $(BIN)):$$PATH CRATE_CC_NO_DEFAULTS=1 PYO3_NO_PYTHON=1 \
	CC=$(abspath .ci/zig-cc) AR=$(abspath .ci/zig-ar) HOST_CC=cc HOST_AR=ar \
	cargo check --locked --workspace --all-targets --target-dir $(CROSS)/target \
	  $(addprefix --target ,$(PLATFORMS))
	$(BIN)/mypy --platform win32
	$(BIN)/mypy --platform darwin

$(CROSS)/ready:
	@command -v micromamba >/dev/null || { echo "This needs micromamba, for a second Rust."; exit 1; }
	micromamba create -qy -p $(CROSS) -c conda-forge rust=1.94 $(PLATFORMS:%=rust-std-%=1.94)
	touch $@

lint: lint-python lint-rust

lint-python: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=python $(BIN)/lint-imports

lint-rust: | $(BIN)/python
	cargo fmt --all --check
	cargo clippy --locked --profile $(PROFILE) --workspace --all-targets -- -D warnings
	$(BIN)/python .ci/licenses.py --check

# Fuzzing. Each target keeps the inputs that found new paths, and starts from them next time.

FUZZ = -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1 -entropic_scale_per_exec_time=1 \
	-timeout=20 -artifact_prefix=rust/fuzz/corpus/

fuzzers:
	RUSTC_WRAPPER=$(abspath rust/fuzz/instrument) \
	cargo build --release --bins --manifest-path rust/fuzz/Cargo.toml

fuzz-readers: $(PACKAGE) $(VENV)/has-test $(VENV)/has-fuzz
	mkdir -p rust/fuzz/corpus/readers
	$(BIN)/python tests/fuzz_readers.py rust/fuzz/corpus/readers $(FUZZ)

fuzz-%: fuzzers
	mkdir -p rust/fuzz/corpus/$*
	rust/fuzz/target/release/$* rust/fuzz/corpus/$* $(FUZZ)

# Packages

wheel: $(VENV)/has-build
	$(BIN)/python .ci/licenses.py --check
	rm -f dist/gramian-*
	$(BIN)/maturin build --release --locked --compatibility pypi --out dist
	$(BIN)/maturin sdist --out dist
	$(BIN)/python .ci/try_packages.py dist/*.whl dist/*.tar.gz

licenses:
	$(PYTHON) .ci/licenses.py

checked-wheel: $(VENV)/has-build
	rm -rf $(CHECKED_WHEEL)
	$(BIN)/maturin build --profile checked --locked --out $(CHECKED_WHEEL)

from-checked-wheel: checked-wheel $(VENV)/has-test
	$(PIP) $(INSTALL) --no-deps --force-reinstall $(CHECKED_WHEEL)/*.whl

# Environments

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(PIP) $(INSTALL) --group $* $(if $(filter test,$*),$$($(BIN)/python .ci/requirements.py))
	touch $@

target/oldest/has-test: pyproject.toml | $(BIN)/python
	$(OLDEST_PYTHON) -m venv --clear --without-pip $(@D)
	$(PIP) --python $(@D)/bin/python $(INSTALL) --group test $$($(BIN)/python .ci/requirements.py --oldest)
	touch $@

target/newest/has-test: pyproject.toml | $(BIN)/python
	$(NEWEST_PYTHON) -m venv --clear --without-pip $(@D)
	$(PIP) --python $(@D)/bin/python $(INSTALL) --group test $$($(BIN)/python .ci/requirements.py)
	touch $@

$(BIN)/python: | tools
	$(PYTHON) -m venv $(VENV)
	$(PIP) $(INSTALL) "pip>=25.1"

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
