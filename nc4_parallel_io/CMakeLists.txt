cmake_minimum_required(VERSION 3.21)
project(nc4_parallel_io LANGUAGES C CXX)
include(${CMAKE_CURRENT_SOURCE_DIR}/../common/cmake/Shakedown.cmake)

find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  shakedown_leave_out("MPI was not found. Load its module, or set MPI_CXX_COMPILER to its mpicxx.")
endif()
include(cmake/ParallelNetcdf.cmake)
find_parallel_netcdf(problem)
if(problem)
  shakedown_leave_out("${problem}")
endif()

add_library(nc4_parallel_io_lib STATIC
  advice.cpp benchmark.cpp collectives.cpp decomposition.cpp experiment.cpp hints.cpp
  measurement.cpp mounts.cpp options.cpp results.cpp scratch_file.cpp storage.cpp stripes.cpp
  sweep.cpp traffic.cpp trail.cpp transfers.cpp verify.cpp watches.cpp workspace.cpp
  layers/calls.cpp layers/file.cpp layers/hdf5_file.cpp layers/mpiio_file.cpp
  layers/netcdf_file.cpp layers/own_file.cpp layers/posix_file.cpp)
find_package(Threads REQUIRED)
target_link_libraries(nc4_parallel_io_lib
  PUBLIC shakedown::netcdf shakedown::mpi Threads::Threads ${CMAKE_DL_LIBS})

add_executable(nc4_parallel_io main.cpp)
target_link_libraries(nc4_parallel_io PRIVATE nc4_parallel_io_lib)
install(TARGETS nc4_parallel_io)
