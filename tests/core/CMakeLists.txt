# NDOPS_TEST_SCALE multiplies the number of random cases, and NDOPS_TEST_SEED draws other ones.
file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
add_executable(core_tests ${sources} support.cc)
target_link_libraries(core_tests PRIVATE ndops_verify GTest::gtest_main)
add_test(NAME core COMMAND core_tests)
set_tests_properties(core PROPERTIES ENVIRONMENT_MODIFICATION
  "ASAN_OPTIONS=string_append::allocator_may_return_null=1;TSAN_OPTIONS=string_append::allocator_may_return_null=1:die_after_fork=0")
