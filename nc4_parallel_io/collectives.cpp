#include "nc4_parallel_io/collectives.hpp"

#include "common/mpi/world.hpp"
#include "common/run/watchdog.hpp"

namespace shakedown::nc4 {
namespace {

void broadcast(int rank, void* data, std::size_t bytes) {
  heartbeat("MPI_Bcast", rank);
  mpi::check(MPI_Bcast(data, static_cast<int>(bytes), MPI_BYTE, rank, MPI_COMM_WORLD), "MPI_Bcast");
}

}  // namespace

void barrier() {
  heartbeat("MPI_Barrier");
  mpi::check(MPI_Barrier(MPI_COMM_WORLD), "MPI_Barrier");
}

Largest largest(double mine) {
  Largest all = {mine, 0};
  mpi::check(MPI_Comm_rank(MPI_COMM_WORLD, &all.rank), "MPI_Comm_rank");
  heartbeat("MPI_Allreduce");
  mpi::check(MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD),
             "MPI_Allreduce");
  return all;
}

MPI_Comm ordered_by(int key) {
  MPI_Comm comm = MPI_COMM_NULL;
  heartbeat("MPI_Comm_split");
  mpi::check(MPI_Comm_split(MPI_COMM_WORLD, 0, key, &comm), "MPI_Comm_split");
  return comm;
}

void copy_from(int rank, std::span<double> values) {
  broadcast(rank, values.data(), values.size_bytes());
}

std::string first_text(std::string mine) {
  const Largest first = largest(mine.empty() ? 0 : 1);
  if (first.value == 0) return {};
  std::size_t length = mine.size();
  broadcast(first.rank, &length, sizeof length);
  mine.resize(length);
  broadcast(first.rank, mine.data(), length);
  return mine;
}

}  // namespace shakedown::nc4
