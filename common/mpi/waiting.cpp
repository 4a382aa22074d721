// World::wait_for_all. Ranks tell rank 0 when they arrive, and now and then that they are still
// working; rank 0 passes that on. So a wait outlasts any healthy case, and a time-out on rank 0
// can name the rank that went silent, which a collective call cannot.
#include <thread>

#include "common/mpi/world.hpp"
#include "common/run/watchdog.hpp"
#include "common/timing/clock.hpp"

namespace shakedown::mpi {
namespace {

enum Tag { working = 1, arrived, released };

// A rank that is stuck in a call of its own knows more, so its alarm must come first.
constexpr double root_patience = 1.25, others_patience = 1.5;

void send(MPI_Comm comm, int rank, Tag tag) {
  check(MPI_Send(nullptr, 0, MPI_BYTE, rank, tag, comm), "MPI_Send");
}

// It probes, because MPICH 5.0 can fail to complete a tested MPI_Irecv from any source.
MPI_Status receive(MPI_Comm comm, int rank, World::Idle idle) {
  MPI_Status status{};
  const Stopwatch waited;
  for (int found = 0;;) {
    check(MPI_Iprobe(rank, MPI_ANY_TAG, comm, &found, &status), "MPI_Iprobe");
    if (found != 0) break;
    if (idle == World::Idle::sleep && waited.seconds() > 1e-3) {
      std::this_thread::sleep_for(
          std::chrono::duration<double>(std::min(waited.seconds() / 16, 0.01)));
    }
  }
  check(MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, comm, MPI_STATUS_IGNORE),
        "MPI_Recv");
  return status;
}

}  // namespace

void World::pulse() {
  if (rank_ == 0) {
    for (int rank = 1; rank < ranks(); ++rank) send(comm_, rank, working);
  } else if (!waiting_for_root_) {
    send(comm_, 0, working);
  }
}

void World::wait_as_root(Idle idle) {
  std::vector<bool> here(node_of_.size());
  for (int absent = 1; absent < ranks();) {
    heartbeat("a barrier", absent);
    const MPI_Status message = receive(comm_, MPI_ANY_SOURCE, idle);
    if (message.MPI_TAG == arrived) here[message.MPI_SOURCE] = true;
    while (absent < ranks() && here[absent]) ++absent;
  }
  for (int rank = 1; rank < ranks(); ++rank) send(comm_, rank, released);
}

void World::wait_for_all(Idle idle) {
  watchdog::set_patience(rank_ == 0 ? root_patience : others_patience);
  if (rank_ == 0) {
    wait_as_root(idle);
  } else {
    waiting_for_root_ = true;
    send(comm_, 0, arrived);
    do {
      heartbeat("a barrier", 0);
    } while (receive(comm_, 0, idle).MPI_TAG != released);
    waiting_for_root_ = false;
  }
  watchdog::set_patience(1);
}

}  // namespace shakedown::mpi
