CARGO ?= cargo
C_SOURCES := $(shell find llvm-patches examples src -name '*.cpp' -o -name '*.c' -o -name '*.h')

.PHONY: demo build packages test lint bench upstream

# Installs what is missing, builds everything, and runs the 65-element sum.
demo: build
	target/release/wisel run

build: packages
	$(CARGO) build --release --locked

packages:
	@scripts/install-packages

test: packages
	$(CARGO) run --locked -- setup
	$(CARGO) test --locked

lint: packages
	$(CARGO) fmt --check
	$(CARGO) check --locked
	$(CARGO) clippy --locked --all-targets -- -D warnings
	shellcheck .ci/run scripts/install-packages
	clang-format-19 --style=LLVM --dry-run --Werror $(C_SOURCES)
	clang-19 -std=c11 -ffreestanding -fsyntax-only -Wall -Wextra -Werror src/verify/runtime/*.c

bench: build
	target/release/wisel setup
	$(CARGO) bench --locked --bench edit_loop --bench kernels

# Every X86 test file of LLVM's, where `make test` takes a part.
upstream: build
	WISEL_UPSTREAM=all $(CARGO) test --release --locked --test upstream -- --nocapture --test-threads=1
