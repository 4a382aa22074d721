# What every part's CMakeLists.txt includes first, whether it is built alone or with the rest.
include_guard(GLOBAL)
include(GNUInstallDirs)

set(SHAKEDOWN_VERSION 0.1.0)
option(SHAKEDOWN_WERROR "Treat compiler warnings as errors" OFF)
option(SHAKEDOWN_REQUIRE_ALL "Fail where a part would be left out" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(MPI_CXX_SKIP_MPICXX ON)

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>") # False alarms in std::string.
endif()
if(SHAKEDOWN_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>")
endif()

# Ends the calling CMakeLists.txt: with an error if that part was asked for by itself.
macro(shakedown_leave_out reason)
  if(PROJECT_IS_TOP_LEVEL OR SHAKEDOWN_REQUIRE_ALL)
    message(FATAL_ERROR "${PROJECT_NAME} cannot be built: ${reason}")
  endif()
  message(WARNING "Leaving out ${PROJECT_NAME}: ${reason}")
  return()
endmacro()

include(${CMAKE_CURRENT_LIST_DIR}/Libraries.cmake)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH shakedown_common_dir)
add_subdirectory(${shakedown_common_dir} ${CMAKE_BINARY_DIR}/common)
