.PHONY: bench-aclnn
bench-aclnn: ## Time aclnn calls against the C++ API
	cmake -S . -B $(BUILD)
	cmake --build $(BUILD) --parallel $(JOBS) --target bench_aclnn
	$(BUILD)/acl/bench_aclnn
