foreach(name cli11 fmt hwy json)
  ndops_dependency(${name})
endforeach()

# Each command is a file that registers itself; see command.h.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(ndops_cli ${sources})
set_target_properties(ndops_cli PROPERTIES OUTPUT_NAME ndops)
target_include_directories(ndops_cli PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ndops_cli PRIVATE ndops_verify deps::cli11 deps::fmt deps::hwy deps::json)

# Loading the shared C++ library would take half of a small command's time.
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" NDOPS_HAS_STATIC_CXX)
if(NDOPS_HAS_STATIC_CXX AND NOT NDOPS_SANITIZE)
  target_link_options(ndops_cli PRIVATE -static-libstdc++ -static-libgcc)
endif()

install(TARGETS ndops_cli)
