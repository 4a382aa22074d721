cmake_minimum_required(VERSION 3.21)
project(shakedown LANGUAGES C CXX)
include(common/cmake/Shakedown.cmake)

set(SHAKEDOWN_PARTS mpi_pingpong pgas_gather nc4_parallel_io kokkos_umap ocl_uncoalesced acceptance
    CACHE STRING "The folders to build")
option(BUILD_TESTING "Build the tests" OFF)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
foreach(part IN LISTS SHAKEDOWN_PARTS)
  add_subdirectory(${part})
endforeach()
include(common/cmake/Packaging.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
