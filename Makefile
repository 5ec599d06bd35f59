# Each target first installs what it needs; see scripts/setup.
#   make                  oven, oven-opt, oven-lsp-server and liboven_plugin.so, in target/release
#   make demo             compile the first example to PTX, and run it on the CPU
#   make install          those and shell completions, under PREFIX, which is ~/.local unless given
#   make wheel            the Python package, in target/wheels
#   make test             the tests of the compiler, and of the package beside PyTorch and JAX
#   make test-slow        the rest of the execution tests, and more random kernels
#   make lint             formatters in check mode, clippy, ruff and mypy
#   make bench            the figures of docs/performance.md; needs micromamba
#   make accuracy         the worst error of each math function, over every f32
#   make docs             rewrite the generated pages of docs/, and rustdoc in target/doc
#   make test-torch       the slow tests beside PyTorch and JAX; downloads distilgpt2
#   make test-installs    build and try each way to install; see scripts/try-install
#   make gpu-bundle       gpu-bundle/, which runs the execution and conformance tests on a GPU
#   make test-gpu-bundle  run all of that bundle on the stand-in driver
#   make test-memory      the tests that call the bridge from Rust, under Valgrind
#   make test-simulator   the PTX simulator's own tests
#   make launcher-aarch64 liboven_launcher.so for AArch64, for `oven build --launcher`
#   make test-aarch64     the conformance cases as NEON code, and a C program, under qemu
# To use an MLIR 22 that is installed elsewhere: make MLIR_PREFIX=DIR

SHELL := bash
.SHELLFLAGS := -o pipefail -c

MLIR_PREFIX ?= $(or $(MLIR_SYS_220_PREFIX),$(shell scripts/find-mlir))
override MLIR_PREFIX := $(abspath $(MLIR_PREFIX))
export MLIR_SYS_220_PREFIX := $(MLIR_PREFIX)

LLVM_BIN := $(MLIR_PREFIX)/bin
RELEASE := $(or $(CARGO_TARGET_DIR),target)/release
WHEELS := $(or $(CARGO_TARGET_DIR),target)/wheels
BUNDLE_PATH := python:test:tools:bench:bench/oven
PREFIX ?= $(HOME)/.local

.PHONY: build demo install wheel wheel-and-torch test test-slow test-torch test-installs lint bench accuracy docs gpu-bundle test-gpu-bundle test-memory test-simulator launcher-aarch64 test-aarch64 setup setup-build

build: setup-build
	cargo build --release --workspace
	ln -sfr $(RELEASE)/liboven_native.so python/oven/_native.abi3.so

demo: build
	$(RELEASE)/oven examples/01_vector_add.py --target sm_90 -o -
	$(RELEASE)/oven run examples/01_vector_add.py --grid 4 --block 256 \
	  a=arange:1000 b=ones:1000 c=zeros:1000 n=1000

install: build
	scripts/install $(RELEASE) "$(PREFIX)"

# maturin takes the module out of target/release, so `build` comes after it.
wheel: setup
	rm -rf $(WHEELS)
	.venv/bin/maturin build --release --interpreter .venv/bin/python --out $(WHEELS)
	$(MAKE) --no-print-directory build

# Not with `make -j`, whose limit Cargo would take for its own.
wheel-and-torch: setup
	scripts/setup torch & $(MAKE) --no-print-directory wheel; built=$$?; wait $$! && exit $$built

# `cargo test` alone does not leave the plugin in target/release. The math's checks for poison are
# debug assertions.
test: wheel-and-torch
	cargo test --release --workspace --exclude oven-math
	scripts/try-install $(WHEELS)/*.whl & cargo test -p oven-math; passed=$$?; wait $$! && exit $$passed

test-slow: setup build
	.venv/bin/python -m pytest test/execution -m slow
	OVEN_SEEDS=100:200 .venv/bin/python -m pytest test/execution/test_{differential,tiles}.py
	OVEN_SEEDS=100:200 .venv/bin/python -m pytest test/package/test_views.py
	.venv/bin/python test/conformance/run.py --on=reference

test-torch: wheel-and-torch
	scripts/try-install $(WHEELS)/*.whl $(CURDIR)/.venv/torch/bin/python
	cargo build --release --workspace --example launcher_alone
	PYTHONPATH=$(BUNDLE_PATH) .venv/bin/python -m bundle.launcher $(RELEASE)/python-bundle
	.venv/torch/bin/python $(RELEASE)/python-bundle/on_tensors.py cpu
	.venv/torch/bin/python $(RELEASE)/python-bundle/on_gpu.py cpu
	PATH=$$PATH:$(CURDIR)/.venv/bin:$(LLVM_BIN) .venv/torch/bin/python -m pytest test/frameworks -m slow

test-installs: setup-build
	scripts/try-install

lint: setup
	cargo fmt --all --check
	cargo clippy --release --workspace --all-targets -- -D warnings
	cargo clippy --release --workspace --no-default-features --example gray -- -D warnings
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/python dialect/math/derive_coefficients.py --check

bench: build
	@scripts/setup bench
	cargo build --release --workspace --example plain_loop --example memory
	PYTHONPATH=python .venv/peers/bin/python bench/compile_time.py
	.venv/bin/python bench/growth.py --runs 1
	target/release/examples/memory 10000
	PYTHONPATH=tools .venv/bin/python bench/gpu_code.py
	.venv/pocl/bin/python bench/cpu.py
	PYTHONPATH=python .venv/cpu-peers/bin/python bench/cpu_peers.py
	PYTHONPATH=python .venv/cpu-peers/bin/python bench/cpu_peers.py cpu-avx2
	PYTHONPATH=python .venv/cpu-peers/bin/python bench/small_launches.py
	PYTHONPATH=python .venv/cpu-peers/bin/python bench/gpt2.py
	PYTHONPATH=python .venv/bin/python bench/bounds.py
	PYTHONPATH=tools .venv/bin/python bench/memrefs.py
	PYTHONPATH=python:tools .venv/bin/python bench/arrays.py
	oclgrind --data-races .venv/pocl/bin/python bench/check.py
	PYTHONPATH=python:tools .venv/cpu-peers/bin/python bench/launch.py
	.venv/bin/python bench/tensor_code.py

accuracy:
	RUSTFLAGS="-C target-cpu=native" cargo run --release -p oven-math --example accuracy \
	  --target-dir target/native

docs: setup-build
	OVEN_REWRITE_DOCS=1 cargo test --release --workspace --test reference
	RUSTDOCFLAGS=-Dwarnings cargo doc --release --workspace --no-deps --lib

gpu-bundle: setup build
	rm -rf gpu-bundle
	cargo build --release --workspace --example launcher_alone
	PYTHONPATH=$(BUNDLE_PATH) .venv/bin/python -m bundle.export gpu-bundle

test-gpu-bundle: gpu-bundle
	.venv/bin/python tools/stand_in/build.py $(RELEASE)/stand-in
	LD_LIBRARY_PATH=$(RELEASE)/stand-in gpu-bundle/run

test-memory: setup-build
	@scripts/setup memory
	cargo test --release --workspace --test builder --test library --test reference \
	  --config "target.'cfg(unix)'.runner='valgrind --quiet --error-exitcode=1'"

test-simulator: setup
	@scripts/setup simulator
	CLANG=$${CLANG:-$(LLVM_BIN)/clang} .venv/bin/python -m pytest -p no:cacheprovider tools/ptxsim/selftest

launcher-aarch64:
	@scripts/setup aarch64
	scripts/cross-launcher

test-aarch64: setup build launcher-aarch64
	.venv/bin/python test/conformance/run.py --oven $(RELEASE)/oven --same-bits --on aarch64
	.venv/bin/python -m pytest test/execution/test_ahead_of_time.py -m slow -k aarch64

setup: setup-build
	@scripts/setup python

setup-build:
	@scripts/setup build
