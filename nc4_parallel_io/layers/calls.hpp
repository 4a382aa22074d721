#pragma once

#include <mpi.h>
#include <netcdf.h>

#include "common/run/run.hpp"

// Library calls that are named to the watchdog, and checked. `name` must be a string literal.
namespace shakedown::nc4 {

// Makes HDF5 keep the cause of its errors for us, which netCDF reports only as "HDF error".
void listen_to_hdf5();
// Ends the run at the first error on an open MPI-IO file. HDF5 cannot be left to return it: when a
// write fails on one rank during a flush, all ranks deadlock inside the library.
void listen_to_mpi_io(Run& run);

void before_call(const char* name);
[[noreturn]] void call_failed(const char* name, const char* library_words);
[[noreturn]] void mpi_call_failed(const char* name, int code);

template <class Function, class... Arguments>
void netcdf_call(const char* name, Function function, Arguments... arguments) {
  before_call(name);
  const int code = function(arguments...);
  if (code != NC_NOERR) call_failed(name, nc_strerror(code));
}

template <class Function, class... Arguments>
auto hdf5_call(const char* name, Function function, Arguments... arguments) {
  before_call(name);
  const auto result = function(arguments...);
  if (result < 0) call_failed(name, "HDF5 error");
  return result;
}

template <class Function, class... Arguments>
void mpi_call(const char* name, Function function, Arguments... arguments) {
  before_call(name);
  const int code = function(arguments...);
  if (code != MPI_SUCCESS) mpi_call_failed(name, code);
}

}  // namespace shakedown::nc4
