#include "nc4_parallel_io/layers/calls.hpp"

#include <hdf5.h>

#include <algorithm>
#include <cerrno>

#include "common/timing/watchdog.hpp"
#include "nc4_parallel_io/storage.hpp"

namespace shakedown::nc4 {
namespace {

// The innermost entry of HDF5's latest error stack.
std::string hdf5_cause;

herr_t keep_cause(hid_t stack, void* /*unused*/) {
  const auto keep_first = [](unsigned depth, const H5E_error2_t* entry, void*) -> herr_t {
    if (depth == 0 && entry->desc != nullptr) hdf5_cause = entry->desc;
    return 0;
  };
  return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_first, nullptr);
}

}  // namespace

void listen_to_hdf5() { hdf5_call("H5Eset_auto2", H5Eset_auto2, H5E_DEFAULT, keep_cause, nullptr); }

void before_call(const char* name) {
  heartbeat(name);
  hdf5_cause.clear();
  errno = 0;
}

void call_failed(const char* name, const char* library_words) {
  const int error = errno;
  std::string words = library_words;
  if (!hdf5_cause.empty()) words += ": " + hdf5_cause;
  std::replace(words.begin(), words.end(), '\n', ' ');
  throw_io_error(name, error, words);
}

void mpi_call_failed(const char* name, int code) {
  char words[MPI_MAX_ERROR_STRING] = "MPI error";
  int length = 0;
  MPI_Error_string(code, words, &length);
  call_failed(name, words);
}

}  // namespace shakedown::nc4
