.PHONY: bench-aclnn
bench-aclnn:
	cmake -S . -B $(BUILD) -DNDOPS_ACL=ON
	cmake --build $(BUILD) --target bench_aclnn
	$(BUILD)/acl/bench_aclnn
