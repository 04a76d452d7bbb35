find_package(Threads REQUIRED)
foreach(name hwy fmt json)
  ndops_dependency(${name})
endforeach()

# The front ends link this archive, so that each is one self-contained file.
file(GLOB sources CONFIGURE_DEPENDS core/*.cc plan/*.cc cpu/*.cc ops/*.cc fuse/*.cc manifest/*.cc
     manifest_tools/*.cc io/*.cc)
add_library(ndops_static STATIC ${sources} cuda/stream.cc)
target_include_directories(ndops_static PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_link_libraries(ndops_static PRIVATE deps::hwy deps::fmt deps::json Threads::Threads
                      ${CMAKE_DL_LIBS})
set_source_files_properties(core/version.cc PROPERTIES
                            COMPILE_DEFINITIONS NDOPS_VERSION="${PROJECT_VERSION}")
file(GLOB call_path CONFIGURE_DEPENDS ops/*.cc plan/*.cc fuse/*.cc cpu/*.cc)
list(FILTER call_path EXCLUDE REGEX "_kernels\\.cc$")
set_source_files_properties(${call_path} core/layout.cc core/number.cc core/tensor.cc
                            PROPERTIES COMPILE_OPTIONS "${NDOPS_CALL_PATH_OPTIONS}")
# The first two let the cast rules vectorise; the third keeps their products and sums apart.
set_source_files_properties(cpu/cast_kernels.cc PROPERTIES
                            COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno;-ffp-contract=off")
if(NDOPS_SANITIZE)
  # Checks on every inlined vector temporary would triple the kernels' compile time.
  file(GLOB cpu_kernels CONFIGURE_DEPENDS cpu/*_kernels.cc)
  set_property(SOURCE ${cpu_kernels} APPEND PROPERTY COMPILE_OPTIONS -O1
               -fno-sanitize=null,vptr,object-size,pointer-overflow
               -fno-sanitize-address-use-after-scope)
endif()

# The reference and the case generator, for `ndops verify` and the tests.
file(GLOB verify_sources CONFIGURE_DEPENDS verify/*.cc)
add_library(ndops_verify STATIC EXCLUDE_FROM_ALL ${verify_sources})
target_include_directories(ndops_verify PUBLIC .)
target_link_libraries(ndops_verify PUBLIC ndops_static deps::fmt)

include(cuda/cuda.cmake)
