# NDOPS_TEST_SCALE multiplies the number of random cases, and NDOPS_TEST_SEED draws other ones.
# With NDOPS_TEST_TRACE set, each case is described before it runs.
add_library(core_support OBJECT support.cc random_graph.cc ties.cc)
target_link_libraries(core_support PUBLIC ndops_verify GTest::gtest_main)

file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
add_executable(core_tests ${sources})
target_link_libraries(core_tests PRIVATE core_support)

# Sanitizers are slow, so each skips the long tests that would show it nothing new.
if(NDOPS_SANITIZE MATCHES thread)
  set(filter --gtest_filter=Threads*:*AcrossThreads*:*ManyThreads/Reductions:Corners.*Threads)
elseif(NDOPS_SANITIZE)
  set(filter --gtest_filter=-Exhaustive.Casts*:Exhaustive.*Pair*:Streaming.Signs:*ManyThreads*)
endif()
add_test(NAME core COMMAND core_tests ${filter})

if(NDOPS_SANITIZE)
  set_tests_properties(core PROPERTIES ENVIRONMENT_MODIFICATION
    "ASAN_OPTIONS=path_list_append:allocator_may_return_null=1;TSAN_OPTIONS=path_list_append:allocator_may_return_null=1")
else()
  target_compile_options(core_support PUBLIC -O1)  # The tests spend their time in the libraries.
  add_executable(memory_tests memory.cc)
  target_link_libraries(memory_tests PRIVATE core_support)
  add_test(NAME memory COMMAND memory_tests)
endif()

add_executable(huge_tests EXCLUDE_FROM_ALL huge.cc)
target_link_libraries(huge_tests PRIVATE core_support)
