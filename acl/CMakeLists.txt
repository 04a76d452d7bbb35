# The aclnn kit: one library under the four names that Ascend programs link.
ndops_dependency(fmt)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(ndops_acl SHARED ${sources})
add_library(ndops::acl ALIAS ndops_acl)
set(headers ${CMAKE_CURRENT_SOURCE_DIR}/include)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(ndops_acl PUBLIC ${headers} ${headers}/aclnn)
target_link_libraries(ndops_acl PRIVATE ndops_static deps::fmt)
# nodelete: the worker threads outlive a dlclose.
target_link_options(ndops_acl PRIVATE LINKER:--version-script=${exports},-Bsymbolic,-z,nodelete)
set_target_properties(ndops_acl PROPERTIES OUTPUT_NAME ascendcl LINK_DEPENDS ${exports})

install(TARGETS ndops_acl LIBRARY DESTINATION ascend/lib64 COMPONENT acl)
foreach(name nnopbase opapi opapi_math)
  set(link ${CMAKE_CURRENT_BINARY_DIR}/lib${name}.so)
  file(CREATE_LINK libascendcl.so ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION ascend/lib64 COMPONENT acl)
endforeach()
install(DIRECTORY include DESTINATION ascend COMPONENT acl)
install(DIRECTORY include/aclnnop/ DESTINATION ascend/include/aclnnop/level2 COMPONENT acl)

add_executable(bench_aclnn EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/aclnn.cc)
target_link_libraries(bench_aclnn PRIVATE ndops::acl ndops::ndops)
