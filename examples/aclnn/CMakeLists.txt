# An ordinary aclnn project: it builds against CANN or against the ndops kit.
cmake_minimum_required(VERSION 3.16)
project(row_peaks LANGUAGES CXX)

set(ASCEND_HOME_PATH "$ENV{ASCEND_HOME_PATH}" CACHE PATH "The folder that has include/ and lib64/")

add_executable(row_peaks row_peaks.cc)
target_compile_features(row_peaks PRIVATE cxx_std_14)
target_include_directories(row_peaks PRIVATE ${ASCEND_HOME_PATH}/include
                           ${ASCEND_HOME_PATH}/include/aclnn)
target_link_directories(row_peaks PRIVATE ${ASCEND_HOME_PATH}/lib64)
target_link_libraries(row_peaks PRIVATE opapi_math ascendcl nnopbase)
