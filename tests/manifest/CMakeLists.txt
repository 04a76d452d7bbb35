add_executable(manifest_tests dispatch_test.cc)
target_link_libraries(manifest_tests PRIVATE ndops_static GTest::gtest_main)
add_test(NAME manifest COMMAND manifest_tests)
