# The commands for working on ndops; `make help` lists them. CMake does the building.
BUILD ?= build
VENV ?= .venv
PYTHON := $(VENV)/bin/python
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# CTest hides what a program that passes has printed, GoogleTest's skips and their reasons included.
print-skips = awk '/: Skipped$$/ { getline reason; count[reason]++ } \
  END { for (reason in count) print "SKIPPED [" count[reason] "] " reason }' \
  $(1)/Testing/Temporary/LastTest.log

.PHONY: help build test test-release test-asan test-tsan lint format
.NOTPARALLEL:

help: ## List these commands
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | expand -t 18

$(PYTHON): | $(VENV)/installed
$(VENV)/installed: pyproject.toml
	python3 -m venv $(VENV)
	$(PYTHON) -c "import tomllib; p = tomllib.load(open('$<', 'rb'))['project']; \
	  print(*sum(p['optional-dependencies'].values(), p['dependencies']), sep='\n')" > $@.txt
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-compile -r $@.txt
	touch $@

build: $(VENV)/installed ## Build the library, the command, the aclnn kit, the module and the tests
	cmake -S . -B $(BUILD) -DNDOPS_TESTS=ON -DNDOPS_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(PYTHON))
	cmake --build $(BUILD) --parallel $(JOBS)

test: test-release test-asan test-tsan ## Run every test that needs no GPU

test-release: build ## Run the C++ and Python tests on the release build
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(JOBS)
	@$(call print-skips,$(BUILD))
	NDOPS_BUILD=$(abspath $(BUILD)) NDOPS_BIN=$(abspath $(BUILD))/cli/ndops \
	  PYTHONPATH=$(abspath $(BUILD))/python $(PYTHON) -m pytest -q

test-asan: SANITIZE_WITH = address,undefined
test-tsan: SANITIZE_WITH = thread
test-asan test-tsan: ## Run the core's tests under sanitizers
	cmake -S . -B $(BUILD)-$(@:test-%=%) -DNDOPS_SANITIZE=$(SANITIZE_WITH) -DNDOPS_TESTS=ON \
	  -DCMAKE_CXX_FLAGS_RELEASE=-Og -DNDOPS_CLI=OFF -DNDOPS_ACL=OFF -DNDOPS_CUDA=OFF
	cmake --build $(BUILD)-$(@:test-%=%) --parallel $(JOBS) --target core_tests
	NDOPS_TEST_SCALE=0.1 ctest --test-dir $(BUILD)-$(@:test-%=%) --output-on-failure -R '^core$$'
	@$(call print-skips,$(BUILD)-$(@:test-%=%))

FORMATTED = $(shell git ls-files '*.h' '*.c' '*.cc' '*.cu' '*.cuh')

lint: build ## Run clang-format, ruff, mypy and clang-tidy
	@clang-format --dry-run --Werror $(FORMATTED)
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy
	@# clang-tidy refuses these options of GCC's.
	@sed -i -E 's/ -(fno-tree-loop-|falign-|mmemset-)[^ ]+//g' $(BUILD)/compile_commands.json
	git ls-files '*.cc' | xargs -n 1 -P $(JOBS) clang-tidy -p $(BUILD) --quiet

format: $(VENV)/installed ## Reformat the C++ and Python sources
	@clang-format -i $(FORMATTED)
	$(PYTHON) -m ruff format

include $(wildcard */targets.mk tests/*/targets.mk)
