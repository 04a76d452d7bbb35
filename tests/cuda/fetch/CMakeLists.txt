# Puts every third-party header under .deps/, installed here or not, for a machine with no network.
cmake_minimum_required(VERSION 3.25)
project(ndops_fetch NONE)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
set(NDOPS_DEPS_DIR ${root}.deps CACHE PATH "")
include(${root}cmake/dependencies.cmake)
set(NDOPS_TESTS ON)

foreach(name hwy fmt json cli11 dlpack)
  ndops_dependency(${name})
  get_target_property(folder deps::${name} INTERFACE_INCLUDE_DIRECTORIES)
  list(GET ndops_${name} 0 version)
  if(NOT EXISTS ${NDOPS_DEPS_DIR}/${name}-${version}/include)
    file(COPY ${folder}/ DESTINATION ${NDOPS_DEPS_DIR}/${name}-${version}/include)
  endif()
endforeach()
