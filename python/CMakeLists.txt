find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
ndops_dependency(dlpack)

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(ndops_python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(ndops_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(ndops_python PRIVATE ${NDOPS_CALL_PATH_OPTIONS})
target_link_libraries(ndops_python PRIVATE ndops_static deps::dlpack Python::NumPy)
# Calls into the library bind directly, and the module exports nothing but its entry point.
target_link_options(ndops_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

# With links to the package's sources beside it, PYTHONPATH=<build>/python imports the module.
set(package ${CMAKE_CURRENT_BINARY_DIR}/ndops)
set_target_properties(ndops_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB package_files CONFIGURE_DEPENDS ndops/*.py ndops/*.pyi ndops/py.typed)
foreach(file IN LISTS package_files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS ndops_python DESTINATION ndops COMPONENT wheel)
  install(PROGRAMS $<TARGET_FILE:ndops_cli> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
