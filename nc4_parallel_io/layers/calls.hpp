#pragma once

#include <netcdf.h>

#include "common/mpi/calls.hpp"
#include "common/run/run.hpp"
#include "common/run/watchdog.hpp"

// As CALL_MPI: each names the call to the watchdog, makes it, and throws if it fails. The message
// has the directory, and says so if the disk is full. CALL_HDF5 returns what the call returns.
#define CALL_NETCDF(call, ...)                                       \
  (::shakedown::heartbeat(#call), ::shakedown::nc4::forget_errors(), \
   ::shakedown::nc4::check_netcdf(call(__VA_ARGS__)))
#define CALL_HDF5(call, ...)                                         \
  (::shakedown::heartbeat(#call), ::shakedown::nc4::forget_errors(), \
   ::shakedown::nc4::check_hdf5(call(__VA_ARGS__)))
// CALL_MPI for a call on a file, whose failure listen_to_mpi_io() puts in those same words.
#define CALL_MPI_IO(call, ...) (::shakedown::nc4::forget_errors(), CALL_MPI(call, __VA_ARGS__))

namespace shakedown::nc4 {

// Makes HDF5 keep the cause of its errors for us, which netCDF reports only as "HDF error".
void listen_to_hdf5();
// Ends the run at the first error on an open MPI-IO file, or in an MPI-IO call of our own. HDF5
// cannot be left to return it: when a write fails on one rank during a flush, all ranks deadlock
// inside the library.
void listen_to_mpi_io(Run& run);

// Clears errno and HDF5's cause, so that the next call's failure is not blamed on an earlier one.
void forget_errors();
// Throws std::runtime_error for the call that was last named to the watchdog.
[[noreturn]] void call_failed(const char* library_words);

inline void check_netcdf(int code) {
  if (code != NC_NOERR) call_failed(nc_strerror(code));
}

template <class StatusOrId>
StatusOrId check_hdf5(StatusOrId returned) {
  if (returned < 0) call_failed("HDF5 error");
  return returned;
}

}  // namespace shakedown::nc4
