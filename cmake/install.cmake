# The C++ library as users get it: the shared target ndops::ndops, and its installation.

# It is the whole archive, so nothing is compiled twice.
add_library(ndops_shared SHARED include/ndops/ndops.h)
add_library(ndops::ndops ALIAS ndops_shared)
target_link_libraries(ndops_shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,ndops_static>)
target_compile_features(ndops_shared PUBLIC cxx_std_20)
target_include_directories(ndops_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
# nodelete: the worker threads outlive a dlclose.
target_link_options(ndops_shared PRIVATE
                    LINKER:--version-script=${exports},-Bsymbolic-functions,-z,nodelete)
set_target_properties(ndops_shared PROPERTIES
                      OUTPUT_NAME ndops EXPORT_NAME ndops LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/src VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

option(NDOPS_INSTALL "Install the C++ library" ${PROJECT_IS_TOP_LEVEL})
if(SKBUILD OR NOT NDOPS_INSTALL)
  set_target_properties(ndops_shared PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

install(TARGETS ndops_shared EXPORT ndops LIBRARY COMPONENT cpp
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ndops TYPE INCLUDE COMPONENT cpp)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ndops)
write_basic_package_version_file(ndopsConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT ndops NAMESPACE ndops:: FILE ndopsConfig.cmake DESTINATION ${package_dir}
        COMPONENT cpp)
install(FILES ${PROJECT_BINARY_DIR}/ndopsConfigVersion.cmake DESTINATION ${package_dir}
        COMPONENT cpp)

# Its paths start from the file itself, so `cmake --install --prefix` and moving the tree both work.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE include_from_lib)
file(CONFIGURE OUTPUT ndops.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@include_from_lib@

Name: ndops
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lndops
]])
install(FILES ${PROJECT_BINARY_DIR}/ndops.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT cpp)
