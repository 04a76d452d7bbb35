cmake_minimum_required(VERSION 3.25)
project(ndops VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Exact tensor operators of Ascend's manifests, at the speed of memory")

option(NDOPS_CLI "Build the ndops command" ${PROJECT_IS_TOP_LEVEL})
option(NDOPS_ACL "Build the aclnn kit" ${PROJECT_IS_TOP_LEVEL})
option(NDOPS_PYTHON "Build the Python module" OFF)
option(NDOPS_TESTS "Build the tests" OFF)
set(NDOPS_SANITIZE "" CACHE STRING "Sanitizers for every target, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NDOPS_TESTS)
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-Wno-psabi;-fno-semantic-interposition>")
if(NDOPS_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${NDOPS_SANITIZE};-fno-sanitize-recover=all;-g1>")
  add_compile_definitions(NDOPS_SANITIZED)
  add_link_options(-fsanitize=${NDOPS_SANITIZE})
else()
  # For the code between a front end and the kernels, whose loops take a few steps. Unrolling them
  # makes a small call up to a third slower.
  set(NDOPS_CALL_PATH_OPTIONS $<$<CONFIG:Release>:-O2>)
  # Its generic tuning has GCC clear and copy structs as small as Args with string instructions,
  # which take 8 ns to start. Its vectoriser adds wide loads that defeat store-to-load forwarding,
  # and it calls memset for loops of a step or two. A small call runs thousands of instructions once
  # each, so padding between them only fills the processor's caches of code.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES x86_64)
    list(APPEND NDOPS_CALL_PATH_OPTIONS -mtune=znver3 -fno-tree-vectorize
         -fno-tree-loop-distribute-patterns -falign-functions=1 -falign-jumps=1 -falign-loops=1
         -fno-plt -mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign)
  endif()
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

add_subdirectory(src)
include(cmake/install.cmake)
foreach(part CLI ACL PYTHON TESTS)
  string(TOLOWER ${part} folder)
  if(NDOPS_${part})
    enable_testing()
    add_subdirectory(${folder})
  endif()
endforeach()
