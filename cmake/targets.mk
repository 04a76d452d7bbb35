# The C++ tests on other toolchains. NDOPS_TEST_SCALE=0.1 runs a tenth of the random cases.
.PHONY: test-clang test-arm

define test-with
cmake -S . -B $(BUILD)-$(1) -DNDOPS_TESTS=ON -DNDOPS_CUDA=OFF $(2)
cmake --build $(BUILD)-$(1)
ctest --test-dir $(BUILD)-$(1) --output-on-failure
endef

test-clang:
	$(call test-with,clang,-DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++)

# Needs Debian's g++-aarch64-linux-gnu, qemu-user and googletest.
test-arm:
	$(call test-with,arm,--toolchain $(CURDIR)/cmake/aarch64.cmake)
