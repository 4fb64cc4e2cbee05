# A thin front for CMake. CMAKE_FLAGS passes options through, such as -DGGML_CUDA=ON.
ARGS ?= complete 'Monday, Tuesday, Wednes' --max-tokens 16
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
DEPS := $(CURDIR)/.deps
CONFIGURE = cmake -S . --log-level=WARNING -DCMAKE_TARGET_MESSAGES=OFF "-DMW_DEPS_DIR=$(DEPS)" $(CMAKE_FLAGS) -B
BUILD = MAKEFLAGS=-s cmake --build
C_FILES = $(shell git ls-files -co --exclude-standard '*.c' '*.h' '*.cpp' ':!tests/release')
PYTEST = -m pytest -q $(PYTEST_FLAGS)
# Most of these run a tiny model on one thread.
PROGRAM_TESTS = $(PYTEST) -n 2 --dist worksteal tests/program

.PHONY: all run develop test test-peers test-vllm test-sanitizers test-emulated test-install test-editors \
        test-gpu test-macos lint format fuzz bench vscode deb bundles package clean

all:
	@if [ ! -f build/Makefile ] || [ -n "$(CMAKE_FLAGS)" ]; then $(CONFIGURE) build >/dev/null; fi
	@scripts/logged.sh build/build.log "$$([ -x build/midword ] || echo Building midword)" \
	    env $(BUILD) build -j $(JOBS) --target midword

run:
	@scripts/need.sh build
	@$(MAKE) -s all
	@build/midword $(ARGS)

develop:
	@scripts/need.sh build test
	@$(CONFIGURE) build -DMW_DEVELOP=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
	@$(BUILD) build -j $(JOBS)

# One Python environment for each file in tests/requirements.
.deps/%/ready: tests/requirements/%.txt
	@scripts/need.sh test
	python3 -m venv $(@D)
	$(@D)/bin/python -m pip install -q --disable-pip-version-check 'uv==0.14.*'
	$(@D)/bin/uv pip install -q --system-certs -p $(@D) -r $< $(UV_FLAGS)
	@touch $@
.deps/vllm/ready: UV_FLAGS = --override tests/requirements/vllm-override.txt

test: develop .deps/test/ready
	cd build && ctest -j $(JOBS) --output-on-failure
	.deps/test/bin/python $(PROGRAM_TESTS)

.PHONY: python-package
python-package: .deps/peers/ready
	.deps/peers/bin/uv pip install -q --system-certs -p .deps/peers --reinstall-package midword .

test-peers: develop python-package
	@scripts/need.sh peers
	.deps/peers/bin/python $(PYTEST) tests/python

test-vllm: develop .deps/test/ready .deps/vllm/ready
	.deps/test/bin/python $(PYTEST) -s tests/vllm

test-sanitizers: develop .deps/test/ready
	$(CONFIGURE) build-asan -DMW_DEVELOP=ON -DMW_SANITIZE=address,undefined
	$(BUILD) build-asan -j $(JOBS)
	cd build-asan && ctest -j $(JOBS) --output-on-failure
	LSAN_OPTIONS=suppressions=$(CURDIR)/tests/known_leaks.txt:print_suppressions=0 \
	    MIDWORD_BUILD=build-asan .deps/test/bin/python $(PROGRAM_TESTS) -m 'not real and not capped and not linked'
	$(CONFIGURE) build-tsan -DMW_DEVELOP=ON -DMW_SANITIZE=thread
	$(BUILD) build-tsan -j $(JOBS) --target midword editor kernel_check
	build-tsan/tests/kernel_check
	MIDWORD_BUILD=build-tsan .deps/test/bin/python $(PYTEST) tests/program -m threads

# It installs nothing, so it needs no network: only a C compiler, PyTorch and transformers.
PYTHON ?= $(firstword $(wildcard .deps/peers/bin/python) python3)
test-gpu:
	$(PYTHON) tests/gpu/check.py

test-emulated: develop
	@scripts/need.sh emulated
	tests/emulated.sh

test-macos: develop .deps/macos/ready
	.deps/macos/bin/python scripts/compile_for_macos.py build

test-install: develop package .deps/install/ready
	@scripts/need.sh install
	.deps/install/bin/python $(PYTEST) tests/install

# Neovim 0.12 is the first with inline completion.
test-editors: develop bundles .deps/editors/ready
	@scripts/need.sh editors
	@scripts/conda.sh "$(DEPS)/neovim" 'nvim>=0.12'
	@scripts/conda.sh "$(DEPS)/code-server" code-server
	LLAMA_VIM="$(LLAMA_VIM)" .deps/editors/bin/python $(PYTEST) -rs tests/editors

lint: develop .deps/peers/ready
	@scripts/need.sh lint
	@clang-format --dry-run --Werror $(C_FILES)
	@echo $(filter-out %.h,$(C_FILES)) | xargs -n 1 -P $(JOBS) clang-tidy -p build --quiet
	.deps/peers/bin/ruff check
	.deps/peers/bin/ruff format --check
	.deps/peers/bin/mypy
	NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 editors/vscode
	tsc -p editors/vscode

format: .deps/peers/ready
	@clang-format -i $(C_FILES)
	.deps/peers/bin/ruff format

FUZZ_SECONDS ?= 600
fuzz:
	@scripts/need.sh build test fuzz
	CC=clang CXX=clang++ $(CONFIGURE) build-fuzz -DMW_DEVELOP=ON -DMW_FUZZ=ON \
	    -DMW_SANITIZE=address,undefined,fuzzer-no-link
	$(BUILD) build-fuzz -j $(JOBS) --target fuzzers
	tests/fuzz/run.sh $(FUZZ_SECONDS)

bench: develop python-package
	$(BUILD) build -j $(JOBS) --target benchmarks llama_tools
	.deps/peers/bin/python bench/run.py $(BENCH)

vscode:
	@python3 scripts/vsix.py dist

deb:
	@scripts/need.sh build deb
	$(CONFIGURE) build-package -DMW_PORTABLE=ON -DCMAKE_INSTALL_LIBDIR=lib
	$(BUILD) build-package -j $(JOBS)
	cd build-package && cpack -B ../dist

bundles: .deps/package/ready
	@scripts/need.sh build
	.deps/package/bin/python scripts/package.py

package: vscode bundles deb

clean:
	rm -rf build build-* dist
