#include "pgas_gather/window.hpp"

namespace shakedown::pgas {

Window::Window(const Channel& channel, std::uint64_t size, Kind kind) : channel_(channel) {
  const auto bytes = static_cast<MPI_Aint>(channel.is_origin() ? 0 : Array::bytes_for(size));
  // Memory that MPI allocates is what it can register with the network, or map into the origin.
  double* start = nullptr;
  const auto allocate = [&] {
    CALL_MPI_WITH(channel.partner(), MPI_Win_allocate, bytes, sizeof(double), MPI_INFO_NULL,
                  channel.comm(), &start, &window_);
  };
  if (kind == Kind::rma) {
    // Open MPI 4 gives the same memory to pairs on one node that allocate at the same moment.
    channel.in_turn(allocate);
  } else {
    CALL_MPI_WITH(channel.partner(), MPI_Win_allocate_shared, bytes, sizeof(double), MPI_INFO_NULL,
                  channel.comm(), &start, &window_);
  }
  ask_for_huge_pages(start, bytes);
  CALL_MPI(MPI_Win_set_errhandler, window_, MPI_ERRORS_RETURN);
  if (kind == Kind::shared) {
    MPI_Aint owners_bytes = 0;
    int unit = 0;
    CALL_MPI(MPI_Win_shared_query, window_, Channel::owner_rank, &owners_bytes, &unit, &start);
  }
  if (kind == Kind::shared || !channel.is_origin()) array_ = {start + Array::guard, size};
  CALL_MPI_WITH(channel.partner(), MPI_Win_lock_all, MPI_MODE_NOCHECK, window_);
}

Window::~Window() {
  // It is collective, and the partner knows nothing of an exception here.
  if (std::uncaught_exceptions() > 0) return;
  heartbeat("MPI_Win_free", channel_.partner());
  MPI_Win_unlock_all(window_);
  MPI_Win_free(&window_);
}

void Window::flush() const {
  CALL_MPI_WITH(channel_.partner(), MPI_Win_flush, Channel::owner_rank, window_);
}

void Window::sync() const { CALL_MPI(MPI_Win_sync, window_); }

}  // namespace shakedown::pgas
