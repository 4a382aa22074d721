#include "mpi_pingpong/pacing.hpp"

#include <algorithm>
#include <thread>

#include "common/run/watchdog.hpp"

namespace shakedown::pingpong {
namespace {

void barrier() {
  heartbeat("MPI_Barrier");
  mpi::check(MPI_Barrier(MPI_COMM_WORLD), "MPI_Barrier");
}

}  // namespace

Stopwatch start_together(mpi::World& world) {
  world.wait_for_all(mpi::World::Idle::spin);
  barrier();  // Brings the ranks in step, so that the stopwatch counts little waiting.
  const Stopwatch stopwatch;
  barrier();
  return stopwatch;
}

void finish_quietly(mpi::World& world, double most_seconds) {
  heartbeat("MPI_Ibarrier");
  MPI_Request all_finished = MPI_REQUEST_NULL;
  mpi::check(MPI_Ibarrier(MPI_COMM_WORLD, &all_finished), "MPI_Ibarrier");
  const Stopwatch waited;
  for (int done = 0; done == 0 && waited.seconds() < most_seconds;) {
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::min(waited.seconds() / 16, 2e-3)));
    mpi::check(MPI_Test(&all_finished, &done, MPI_STATUS_IGNORE), "MPI_Test");
  }
  world.wait_for_all();
  heartbeat("MPI_Wait");
  mpi::check(MPI_Wait(&all_finished, MPI_STATUS_IGNORE), "MPI_Wait");
}

}  // namespace shakedown::pingpong
