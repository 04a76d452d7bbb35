# Each folder registers its own tests, and links GTest::gtest_main.
find_package(GTest 1.11 CONFIG QUIET)
if(NOT GTest_FOUND)
  set(BUILD_GMOCK OFF)
  set(INSTALL_GTEST OFF)
  FetchContent_Declare(googletest GIT_REPOSITORY https://github.com/google/googletest.git
                       GIT_TAG v1.15.2 GIT_SHALLOW ON SYSTEM)
  FetchContent_MakeAvailable(googletest)
  set_target_properties(gtest gtest_main PROPERTIES COMPILE_WARNING_AS_ERROR OFF)  # Not ours to fix.
endif()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
