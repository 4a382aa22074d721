#include "nc4_parallel_io/layers/calls.hpp"

#include <hdf5.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <string>

#include "common/run/watchdog.hpp"
#include "nc4_parallel_io/storage.hpp"

namespace shakedown::nc4 {
namespace {

// The libraries' error handlers take no argument of ours.
Run* current_run = nullptr;
const char* current_call = "";
std::string hdf5_cause;  // the innermost entry of HDF5's latest error stack

herr_t keep_cause(hid_t stack, void* /*unused*/) {
  const auto keep_first = [](unsigned depth, const H5E_error2_t* entry, void*) -> herr_t {
    if (depth == 0 && entry->desc != nullptr) hdf5_cause = entry->desc;
    return 0;
  };
  return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_first, nullptr);
}

std::string describe_failure(const char* name, std::string words, int error) {
  if (!hdf5_cause.empty()) words += ": " + hdf5_cause;
  std::replace(words.begin(), words.end(), '\n', ' ');
  return io_error_text(name, error, words);
}

std::string describe_mpi_failure(const char* name, int code) {
  const int error = errno;
  char words[MPI_MAX_ERROR_STRING] = "MPI error";
  int length = 0;
  MPI_Error_string(code, words, &length);
  return describe_failure(name, words, error);
}

void on_file_error(MPI_File* file, int* code, ...) {
  // HDF5 expects some opens to fail.
  if (*file != MPI_FILE_NULL) current_run->abort(describe_mpi_failure(current_call, *code));
}

}  // namespace

void listen_to_hdf5() { hdf5_call("H5Eset_auto2", H5Eset_auto2, H5E_DEFAULT, keep_cause, nullptr); }

void listen_to_mpi_io(Run& run) {
  current_run = &run;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  mpi_call("MPI_File_create_errhandler", MPI_File_create_errhandler, on_file_error, &handler);
  mpi_call("MPI_File_set_errhandler", MPI_File_set_errhandler, MPI_FILE_NULL, handler);
}

void before_call(const char* name) {
  heartbeat(name);
  current_call = name;
  hdf5_cause.clear();
  errno = 0;
}

void call_failed(const char* name, const char* library_words) {
  const int error = errno;
  throw std::runtime_error(describe_failure(name, library_words, error));
}

void mpi_call_failed(const char* name, int code) {
  throw std::runtime_error(describe_mpi_failure(name, code));
}

}  // namespace shakedown::nc4
