cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(NDOPS_SOURCE)
  add_subdirectory(${NDOPS_SOURCE} ndops)
else()
  find_package(ndops 0.1 REQUIRED)
endif()

# The object can be built alone, without waiting for the library.
add_library(consumer_object OBJECT main.cc)
set_target_properties(consumer_object PROPERTIES OPTIMIZE_DEPENDENCIES ON)
target_link_libraries(consumer_object PUBLIC ndops::ndops)

add_executable(consumer)
target_link_libraries(consumer PRIVATE consumer_object)
