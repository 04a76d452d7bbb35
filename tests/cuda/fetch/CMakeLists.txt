# Puts every third-party header under .deps/, installed here or not, for a machine with no network.
cmake_minimum_required(VERSION 3.25)
project(ndops_fetch NONE)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
set(NDOPS_DEPS_DIR ${root}.deps CACHE PATH "")
include(${root}cmake/dependencies.cmake)
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)

foreach(name hwy fmt json cli11 dlpack)
  ndops_dependency(${name})
  get_target_property(folder deps::${name} INTERFACE_INCLUDE_DIRECTORIES)
  if(NOT EXISTS ${NDOPS_DEPS_DIR}/${name}/include)
    file(COPY ${folder}/ DESTINATION ${NDOPS_DEPS_DIR}/${name}/include)
  endif()
endforeach()
