#include "nc4_parallel_io/layers/calls.hpp"

#include <hdf5.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>

#include "nc4_parallel_io/storage.hpp"

namespace shakedown::nc4 {
namespace {

// The libraries' error handlers take no argument of ours.
Run* current_run = nullptr;
std::string hdf5_cause;  // the innermost entry of HDF5's latest error stack

herr_t keep_cause(hid_t stack, void* /*unused*/) {
  const auto keep_first = [](unsigned depth, const H5E_error2_t* entry, void*) -> herr_t {
    if (depth == 0 && entry->desc != nullptr) hdf5_cause = entry->desc;
    return 0;
  };
  return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_first, nullptr);
}

std::string describe_failure(std::string words, int error) {
  if (!hdf5_cause.empty()) words += ": " + hdf5_cause;
  std::replace(words.begin(), words.end(), '\n', ' ');
  return io_error_text(current_call(), error, words);
}

void on_file_error(MPI_File* file, int* code, ...) {
  const int error = errno;
  // HDF5 expects some opens to fail.
  const bool ours = std::string_view(current_call()).starts_with("MPI_File_");
  if (*file == MPI_FILE_NULL && !ours) return;
  current_run->abort(describe_failure(mpi::error_text(*code), error));
}

}  // namespace

void listen_to_hdf5() { CALL_HDF5(H5Eset_auto2, H5E_DEFAULT, keep_cause, nullptr); }

void listen_to_mpi_io(Run& run) {
  current_run = &run;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  CALL_MPI(MPI_File_create_errhandler, on_file_error, &handler);
  CALL_MPI(MPI_File_set_errhandler, MPI_FILE_NULL, handler);
}

void forget_errors() {
  hdf5_cause.clear();
  errno = 0;
}

void call_failed(const char* library_words) {
  const int error = errno;
  throw std::runtime_error(describe_failure(library_words, error));
}

}  // namespace shakedown::nc4
