.PHONY: test-huge
test-huge: build ## Run each family of operators on more than 2^32 elements; needs 5 GiB
	cmake --build $(BUILD) --target huge_tests
	$(BUILD)/tests/core/huge_tests
