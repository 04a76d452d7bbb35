# Finds the third-party libraries, all of which are used through their headers alone, so that no
# installed file depends on where they were found.
#
# ndops_dependency(NAME) defines the target deps::NAME from the first of: an installed copy that is
# new enough, conda-forge's package unpacked into .deps/, or the pinned upstream release.

include(FetchContent)
set(NDOPS_DEPS_DIR "${PROJECT_SOURCE_DIR}/.deps" CACHE PATH "Where fetched dependencies are kept")
find_program(NDOPS_CONDA NAMES micromamba mamba conda)

# name: header, a pattern that only new enough copies have, conda package, repository, tag
set(ndops_hwy hwy/base.h "HWY_HEADER_ONLY" libhwy=1.4 google/highway 1.4.0)
set(ndops_fmt fmt/core.h "FMT_VERSION (9|1[0-9])[0-9][0-9][0-9][0-9]|include \"(format|base).h\""
    fmt=12 fmtlib/fmt 12.1.0)
set(ndops_json nlohmann/json.hpp "version 3\\.1[1-9]" nlohmann_json=3.12 nlohmann/json v3.12.0)
set(ndops_cli11 CLI/CLI.hpp "Version.hpp" cli11=2 CLIUtils/CLI11 v2.5.0)
set(ndops_dlpack dlpack/dlpack.h "DLPackExchangeAPI" dlpack=1.3 dmlc/dlpack v1.3)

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
  list(POP_FRONT ndops_${name} header pattern package repository tag)
  set(prefix "${NDOPS_DEPS_DIR}/${name}")
  unset(folder)  # find_path does nothing if the caller has a variable of this name.
  find_path(folder ${header} HINTS "${prefix}/include" VALIDATOR ndops_check_header
            NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
  if(NOT folder AND NDOPS_CONDA)
    message(STATUS "Fetching ${package} from conda-forge")
    execute_process(
      COMMAND ${CMAKE_COMMAND} -E env CONDA_SUBDIR=linux-64 ${NDOPS_CONDA} create --quiet --yes
              --no-deps --override-channels --channel conda-forge --prefix "${prefix}" ${package}
      OUTPUT_QUIET)
    if(EXISTS "${prefix}/include/${header}")
      set(folder "${prefix}/include")
    endif()
  endif()
  if(NOT folder)
    FetchContent_Declare(ndops_${name} GIT_REPOSITORY https://github.com/${repository}.git
                         GIT_TAG ${tag} GIT_SHALLOW ON SOURCE_SUBDIR headers-only)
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
