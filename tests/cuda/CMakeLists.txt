# One suite, built twice: for a GPU, where it skips if there is none, and for the stand-in.
add_library(cuda_suite OBJECT kernel_test.cc ../core/support.cc ../core/random_graph.cc
            ../core/ties.cc)
target_include_directories(cuda_suite PRIVATE ../core)
target_link_libraries(cuda_suite PUBLIC ndops_verify GTest::gtest_main)

if(NDOPS_CUDA)
  add_executable(cuda_tests)
  target_link_libraries(cuda_tests PRIVATE cuda_suite)
  add_test(NAME cuda COMMAND cuda_tests)
  set_tests_properties(cuda PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED . Cuda\\.")
else()
  add_test(NAME cuda COMMAND ${CMAKE_COMMAND} -E echo
           "cuda: Skipped\nthis build has no CUDA back end, so nvcc compiled no kernel")
  set_tests_properties(cuda PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endif()

# All of src/cuda as C++, against standin/cuda_runtime.h. These objects define the back end's
# symbols, so the linker leaves the library's own alone.
if(NOT NDOPS_SANITIZE MATCHES thread AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cuda/*.cu)
  set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
  set(host job.cc run.cc runtime.cc)
  list(TRANSFORM host PREPEND ${PROJECT_SOURCE_DIR}/src/cuda/)
  add_executable(cuda_standin_tests ${kernels} ${host} standin/block.cc)
  target_include_directories(cuda_standin_tests BEFORE PRIVATE standin)
  target_link_libraries(cuda_standin_tests PRIVATE cuda_suite)
  set(sanitizers -fsanitize=address,alignment,shift-exponent,signed-integer-overflow)
  target_compile_options(cuda_standin_tests PRIVATE ${sanitizers} -fno-sanitize-recover=all -Og -g1
                         -fno-strict-aliasing -Wno-unknown-pragmas)
  target_link_options(cuda_standin_tests PRIVATE ${sanitizers})
  add_test(NAME cuda_standin COMMAND cuda_standin_tests)
endif()
