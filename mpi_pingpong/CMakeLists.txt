cmake_minimum_required(VERSION 3.21)
project(mpi_pingpong LANGUAGES CXX)
include(${CMAKE_CURRENT_SOURCE_DIR}/../common/cmake/Shakedown.cmake)

find_package(MPI COMPONENTS CXX)
if(NOT TARGET shakedown::mpi)
  shakedown_leave_out("no MPI was found; load an MPI module, or set MPI_CXX_COMPILER")
endif()

add_library(mpi_pingpong_core STATIC benchmark.cpp blame.cpp buffers.cpp channel.cpp figures.cpp
  fleet.cpp options.cpp pacing.cpp pairing.cpp payload.cpp plan.cpp remarks.cpp round.cpp
  suspects.cpp sweep.cpp)
target_link_libraries(mpi_pingpong_core PUBLIC shakedown::mpi)

add_executable(mpi_pingpong main.cpp)
target_link_libraries(mpi_pingpong PRIVATE mpi_pingpong_core)
install(TARGETS mpi_pingpong)
