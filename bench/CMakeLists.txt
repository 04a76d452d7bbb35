# The module that interfaces.py imports.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
nanobind_add_module(native_loops NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS interfaces.cc)
target_link_libraries(native_loops PRIVATE ndops::acl ndops::ndops)
set_target_properties(native_loops PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python)
