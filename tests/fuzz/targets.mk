FUZZ_SECONDS ?= 600
FUZZERS ?= npy safetensors manifest arguments planner
FUZZ_BUILD := $(BUILD)-fuzz

.PHONY: fuzz
fuzz: ## Fuzz the parsers and the planner with Clang's libFuzzer, FUZZ_SECONDS each
	cmake -S . -B $(FUZZ_BUILD) -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
	  -DCMAKE_CXX_FLAGS_RELEASE=-O1 -DNDOPS_SANITIZE=address,undefined,fuzzer-no-link \
	  -DNDOPS_TESTS=ON -DNDOPS_ACL=OFF -DNDOPS_CUDA=OFF
	cmake --build $(FUZZ_BUILD) --target $(FUZZERS:%=fuzz_%) --parallel $(JOBS)
	python3 tests/fuzz/seed.py $(FUZZ_BUILD)/corpus
	for name in $(FUZZERS); do \
	  $(FUZZ_BUILD)/tests/fuzz/fuzz_$$name $(FUZZ_BUILD)/corpus/$$name -timeout=20 -verbosity=0 \
	    -dict=$(FUZZ_BUILD)/corpus/words.dict -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1 \
	    -artifact_prefix=$(FUZZ_BUILD)/$$name- || exit; \
	done
