#pragma once

#include <mpi.h>

#include <array>
#include <optional>
#include <stdexcept>
#include <utility>

#include "common/run/watchdog.hpp"

// CALL_MPI(MPI_Barrier, comm) names the call to the watchdog, makes it, and throws
// std::runtime_error with that name and MPI's own words if it fails. MPI_COMM_WORLD returns its
// errors; windows and files need a handler of their own.
#define CALL_MPI(call, ...) CALL_MPI_WITH(-1, call, __VA_ARGS__)
// For a call that waits for one rank of MPI_COMM_WORLD, which a time-out then names.
#define CALL_MPI_WITH(peer_rank, call, ...) \
  (::shakedown::heartbeat(#call, peer_rank), POLL_MPI(call, __VA_ARGS__))
// For a call made while waiting: it is no progress, so the watchdog does not hear of it.
#define POLL_MPI(call, ...) ::shakedown::mpi::check(call(__VA_ARGS__), #call)

namespace shakedown::mpi {

inline std::string error_text(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

[[noreturn, gnu::noinline]] inline void fail(int code, const char* call) {
  throw std::runtime_error(call + (" failed: " + error_text(code)));
}

// Inline: at 8 bytes, one more call for each message shows in the message rate.
inline void check(int code, const char* call) {
  if (code != MPI_SUCCESS) fail(code, call);
}

// Owns what a call puts in `out()`.
template <class Handle, int (*release)(Handle*)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  ~Owned() {
    // Freeing may be collective, and the other ranks know nothing of an exception here.
    if (!handle_ || std::uncaught_exceptions() > 0) return;
    heartbeat("freeing an MPI handle");
    release(&*handle_);
  }
  Handle* out() { return &handle_.emplace(); }
  Handle get() const { return *handle_; }
  explicit operator bool() const { return handle_.has_value(); }

 private:
  std::optional<Handle> handle_;
};
using Comm = Owned<MPI_Comm, MPI_Comm_free>;
using Datatype = Owned<MPI_Datatype, MPI_Type_free>;

}  // namespace shakedown::mpi
