#include "pgas_gather/window.hpp"

#include "common/run/watchdog.hpp"

namespace shakedown::pgas {

using mpi::check;

Window::Window(const Pair& pair, std::uint64_t size, Kind kind) : pair_(pair) {
  const auto bytes = static_cast<MPI_Aint>(pair.is_origin() ? 0 : Array::bytes_for(size));
  // Memory that MPI allocates is what it can register with the network, or map into the origin.
  const auto allocate = kind == Kind::shared ? MPI_Win_allocate_shared : MPI_Win_allocate;
  const char* call = kind == Kind::shared ? "MPI_Win_allocate_shared" : "MPI_Win_allocate";
  double* start = nullptr;
  const auto create = [&] {
    heartbeat(call, pair.partner());
    check(allocate(bytes, sizeof(double), MPI_INFO_NULL, pair.comm(), &start, &window_), call);
  };
  // Open MPI 4 gives the same memory to pairs on one node that allocate at the same moment.
  kind == Kind::rma ? pair.in_turn(create) : create();
  ask_for_huge_pages(start, bytes);
  check(MPI_Win_set_errhandler(window_, MPI_ERRORS_RETURN), "MPI_Win_set_errhandler");
  if (kind == Kind::shared) {
    MPI_Aint owners_bytes = 0;
    int unit = 0;
    check(MPI_Win_shared_query(window_, Pair::owner_rank, &owners_bytes, &unit, &start),
          "MPI_Win_shared_query");
  }
  if (kind == Kind::shared || !pair.is_origin()) array_ = {start + Array::guard, size};
  heartbeat("MPI_Win_lock_all", pair.partner());
  check(MPI_Win_lock_all(MPI_MODE_NOCHECK, window_), "MPI_Win_lock_all");
}

Window::~Window() {
  // It is collective, and the partner knows nothing of an exception here.
  if (std::uncaught_exceptions() > 0) return;
  heartbeat("MPI_Win_free", pair_.partner());
  MPI_Win_unlock_all(window_);
  MPI_Win_free(&window_);
}

void Window::flush() const {
  heartbeat("MPI_Win_flush", pair_.partner());
  check(MPI_Win_flush(Pair::owner_rank, window_), "MPI_Win_flush");
}

void Window::sync() const { check(MPI_Win_sync(window_), "MPI_Win_sync"); }

}  // namespace shakedown::pgas
