include(CheckLanguage)
if(NOT DEFINED NDOPS_CUDA)
  check_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER)
  set(has_nvcc ON)
endif()
option(NDOPS_CUDA "Build the CUDA back end" ${has_nvcc})

if(NOT NDOPS_CUDA)
  target_sources(ndops_static PRIVATE cuda/absent.cc)
  return()
endif()

# Machine code for Ampere and Hopper, and Hopper's PTX for later chips.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "CUDA architectures")
endif()
enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # It knows no C++20 for nvcc.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
endif()
find_package(CUDAToolkit 12 REQUIRED)

# Only this folder knows the CUDA language, so what links the objects needs just the runtime. That
# is static, and loads the driver on its first call.
file(GLOB kernels CONFIGURE_DEPENDS cuda/*.cu)
add_library(ndops_cuda OBJECT ${kernels} cuda/job.cc cuda/run.cc cuda/runtime.cc)
target_include_directories(ndops_cuda PRIVATE ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(ndops_cuda PRIVATE deps::fmt CUDA::toolkit)
set_target_properties(ndops_cuda PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF CUDA_VISIBILITY_PRESET hidden)
target_compile_options(ndops_cuda PRIVATE
                       "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--fmad=false;-Xfatbin=-compress-all>")
target_sources(ndops_static PRIVATE $<TARGET_OBJECTS:ndops_cuda>)
# The archive is older than the language, and the Makefile generator insists on this.
set_target_properties(ndops_static PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
get_target_property(cudart CUDA::cudart_static IMPORTED_LOCATION)
target_link_libraries(ndops_static PRIVATE ${cudart} ${CMAKE_DL_LIBS} rt)
