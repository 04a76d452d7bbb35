# Finds the third-party libraries, all of which are used through their headers alone, so that no
# installed file depends on where they were found.
#
# ndops_dependency(NAME) defines the target deps::NAME from the first of: an installed copy that is
# new enough, conda-forge's package of the pinned version unpacked into .deps/, or the pinned
# upstream release. Tests ignore installed copies, so that they see what a fresh machine gets.

include(FetchContent)
set(NDOPS_DEPS_DIR "${PROJECT_SOURCE_DIR}/.deps" CACHE PATH "Where fetched dependencies are kept")
find_program(NDOPS_CONDA NAMES micromamba mamba conda)

# name: pinned version, header, a pattern that only new enough copies have, conda package,
# repository, what its tags have before the version
set(ndops_hwy 1.4.0 hwy/base.h "HWY_HEADER_ONLY" libhwy google/highway)
set(ndops_fmt 12.2.0 fmt/core.h "FMT_VERSION (9|1[0-9])[0-9][0-9][0-9][0-9]|include \"(format|base).h\""
    fmt fmtlib/fmt)
set(ndops_json 3.12.0 nlohmann/json.hpp "version 3\\.1[1-9]" nlohmann_json nlohmann/json v)
set(ndops_cli11 2.7.2 CLI/CLI.hpp "Version.hpp" cli11 CLIUtils/CLI11 v)
set(ndops_dlpack 1.3 dlpack/dlpack.h "DLPackExchangeAPI" dlpack dmlc/dlpack v)

function(ndops_check_header result folder)
  file(STRINGS "${folder}/${header}" lines REGEX "${pattern}" LIMIT_COUNT 1)
  if(NOT lines)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(ndops_dependency name)
  if(TARGET deps::${name})
    return()
  endif()
  list(POP_FRONT ndops_${name} version header pattern package repository tag_prefix)
  set(prefix "${NDOPS_DEPS_DIR}/${name}-${version}")
  unset(folder)  # find_path does nothing if the caller has a variable of this name.
  if(EXISTS "${prefix}/include/${header}")
    set(folder "${prefix}/include")
  elseif(NOT NDOPS_TESTS)
    find_path(folder ${header} VALIDATOR ndops_check_header NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
  endif()
  if(NOT folder AND NDOPS_CONDA)
    message(STATUS "Fetching ${package} ${version} from conda-forge")
    execute_process(
      COMMAND ${CMAKE_COMMAND} -E env CONDA_SUBDIR=linux-64 ${NDOPS_CONDA} create --quiet --yes
              --no-deps --override-channels --channel conda-forge --prefix "${prefix}"
              ${package}==${version}
      OUTPUT_QUIET)
    if(EXISTS "${prefix}/include/${header}")
      set(folder "${prefix}/include")
    endif()
  endif()
  if(NOT folder)
    FetchContent_Declare(ndops_${name} GIT_REPOSITORY https://github.com/${repository}.git
                         GIT_TAG ${tag_prefix}${version} GIT_SHALLOW ON SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(ndops_${name})
    find_path(folder ${header} PATHS "${ndops_${name}_SOURCE_DIR}" PATH_SUFFIXES include
              NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  endif()
  add_library(deps::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(deps::${name} INTERFACE "${folder}")
  if(name STREQUAL "fmt")
    target_compile_definitions(deps::fmt INTERFACE FMT_HEADER_ONLY)
  endif()
endfunction()
