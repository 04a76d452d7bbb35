# For a machine with a GPU. Nothing here but `gpu-deps` uses the network; see docs/gpu.md.
GPU_BUILD ?= build-gpu
GPU_PYTHON ?= python3
GPU_TESTS = $(GPU_BUILD)/tests/cuda/cuda_tests
GPU_NDOPS = $(GPU_BUILD)/cli/ndops
SANITIZE = compute-sanitizer --error-exitcode 1 --report-api-errors no

.PHONY: gpu-deps gpu-build test-gpu bench-gpu

gpu-deps: .deps/googletest ## Fetch what test-gpu and bench-gpu need into .deps/
	cmake -S tests/cuda/fetch -B $(GPU_BUILD)-deps

.deps/googletest:
	mkdir -p .deps
	cp -r /usr/src/googletest $@ || \
	  git clone --depth 1 --branch v1.15.2 https://github.com/google/googletest.git $@

gpu-build:
	cmake -S . -B $(GPU_BUILD) -DNDOPS_CUDA=ON -DNDOPS_PYTHON=ON -DNDOPS_TESTS=ON \
	  -DPython_EXECUTABLE=$$(command -v $(GPU_PYTHON)) \
	  $(if $(wildcard .deps/googletest),-DFETCHCONTENT_SOURCE_DIR_GOOGLETEST=$(CURDIR)/.deps/googletest)
	cmake --build $(GPU_BUILD) --parallel $(JOBS) --target ndops_cli ndops_acl ndops_python cuda_tests

# `verify` comes first because it fails without a GPU, where the other tests would skip.
test-gpu: gpu-build ## Test on this machine's GPU
	$(GPU_NDOPS) verify --device cuda
	$(GPU_TESTS)
	NDOPS_TEST_SCALE=0.2 $(SANITIZE) --tool memcheck $(GPU_TESTS) --gtest_brief=1
	NDOPS_TEST_SCALE=0.1 $(SANITIZE) --tool racecheck $(GPU_TESTS) --gtest_brief=1
	NDOPS_BUILD=$(abspath $(GPU_BUILD)) PYTHONPATH=$(GPU_BUILD)/python $(GPU_PYTHON) -m pytest -q \
	  tests/cuda tests/python/test_gpu_arrays.py \
	  tests/acl/test_environment.py::test_on_the_gpu

$(GPU_BUILD)/cub.so: bench/gpu/cub.cu
	mkdir -p $(@D)
	nvcc -O3 -std=c++17 -arch=native -shared -Xcompiler=-fPIC $< -o $@

bench-gpu: gpu-build $(GPU_BUILD)/cub.so ## Measure on this machine's GPU
	$(GPU_NDOPS) bench --device cuda --size 1G --size call --seconds 0.01
	PYTHONPATH=$(GPU_BUILD)/python:bench $(GPU_PYTHON) bench/gpu/gpu_race.py \
	  --cub $(GPU_BUILD)/cub.so --json $(GPU_BUILD)/race.json
