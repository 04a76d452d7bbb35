# The C++ tests on other toolchains. NDOPS_TEST_SCALE=0.1 runs a tenth of the random cases.
.PHONY: test-clang test-arm

define test-with
cmake -S . -B $(BUILD)-$(1) -DNDOPS_TESTS=ON -DNDOPS_CUDA=OFF $(2)
cmake --build $(BUILD)-$(1) --parallel $(JOBS)
ctest --test-dir $(BUILD)-$(1) --output-on-failure
endef

test-clang: ## Run the C++ tests built with Clang
	$(call test-with,clang,-DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++)

# Needs Debian's g++-aarch64-linux-gnu, qemu-user and googletest. The emulator can neither exec an
# Arm program nor start threads in the child of a fork, so the tests that do are left out.
test-arm: export GTEST_FILTER = -*DeathTest.*:Threads.*Fork*
test-arm: ## Run the C++ tests on NEON, under qemu-user
	$(call test-with,arm,-DNDOPS_CLI=OFF --toolchain $(CURDIR)/cmake/aarch64.cmake)
