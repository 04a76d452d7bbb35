if(NOT NDOPS_ACL)
  return()
endif()
add_executable(acl_test checks_test.cc objects_test.cc runtime_test.cc)
target_link_libraries(acl_test PRIVATE ndops::acl GTest::gtest_main)
add_test(NAME acl COMMAND acl_test)

# The tests build the example against an installed kit. This gives the linter its flags.
add_library(acl_example OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/aclnn/row_peaks.cc)
target_link_libraries(acl_example PRIVATE ndops::acl)
