// Records what a rank's main thread does, and when, in the file TIMELINE/rank: a line for each
// event, with the time in ns, the kind, and for a message the peer's world rank and the bytes.
// All ranks of a test share one machine, and so one clock.
//
//   DELAY_US  rank 0 waits this long before each message that is not empty
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <string>

#include "tests/support/interpose.hpp"

namespace {

struct Event {
  long time;
  const char* kind;
  int peer;
  long bytes;
};

std::array<Event, 1 << 20> events;
std::size_t recorded = 0;
thread_local bool recording = false;
int my_rank = 0;

long record(const char* kind, int peer = -1, long bytes = 0) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const long time = now.tv_sec * 1'000'000'000 + now.tv_nsec;
  if (!recording) return time;
  // A rank that polls reads the clock without end. The first and last few of those will do.
  static int readings = 0;
  readings = std::strcmp(kind, "clock") == 0 ? readings + 1 : 0;
  if (readings > 8) {
    std::copy(&events[recorded - 3], &events[recorded], &events[recorded - 4]);
    --recorded;
  }
  events.at(recorded++) = {time, kind, peer, bytes};
  return time;
}

void record_message(MPI_Group group, int peer, int elements, MPI_Datatype type) {
  MPI_Group world = MPI_GROUP_NULL;
  int world_peer = 0, size = 0;
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Group_translate_ranks(group, 1, &peer, world, &world_peer);
  PMPI_Group_free(&world);
  PMPI_Group_free(&group);
  PMPI_Type_size(type, &size);
  if (my_rank == 0 && elements > 0) usleep(environment_number("DELAY_US", 0));
  record("message", world_peer, static_cast<long>(size) * elements);
}

void record_send(MPI_Comm comm, int peer, int elements, MPI_Datatype type) {
  MPI_Group group = MPI_GROUP_NULL;
  PMPI_Comm_group(comm, &group);
  record_message(group, peer, elements, type);
}

void record_access(MPI_Win window, int peer, int elements, MPI_Datatype type) {
  MPI_Group group = MPI_GROUP_NULL;
  PMPI_Win_get_group(window, &group);
  record_message(group, peer, elements, type);
}

}  // namespace

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return time_point(nanoseconds(record("clock")));
}

void* operator new(std::size_t bytes) {
  using New = void* (*)(std::size_t);
  static const auto next = reinterpret_cast<New>(dlsym(RTLD_NEXT, "_Znwm"));
  record("allocation");
  return next(bytes);
}

extern "C" {

ssize_t write(int descriptor, const void* data, std::size_t bytes) {
  if (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO) record("print");
  return NEXT(write)(descriptor, data, bytes);
}

std::size_t fwrite(const void* data, std::size_t size, std::size_t items, std::FILE* file) {
  record("print");
  return NEXT(fwrite)(data, size, items, file);
}

int MPI_Send(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  record_send(comm, peer, count, type);
  return PMPI_Send(data, count, type, peer, tag, comm);
}

int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  record_send(comm, peer, count, type);
  return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

int MPI_Sendrecv(const void* data, int count, MPI_Datatype type, int peer, int tag, void* into,
                 int room, MPI_Datatype their_type, int source, int their_tag, MPI_Comm comm,
                 MPI_Status* status) {
  record_send(comm, peer, count, type);
  return PMPI_Sendrecv(data, count, type, peer, tag, into, room, their_type, source, their_tag,
                       comm, status);
}

int MPI_Get(void* data, int count, MPI_Datatype type, int peer, MPI_Aint at, int their_count,
            MPI_Datatype their_type, MPI_Win window) {
  record_access(window, peer, count, type);
  return PMPI_Get(data, count, type, peer, at, their_count, their_type, window);
}

int MPI_Put(const void* data, int count, MPI_Datatype type, int peer, MPI_Aint at, int their_count,
            MPI_Datatype their_type, MPI_Win window) {
  record_access(window, peer, count, type);
  return PMPI_Put(data, count, type, peer, at, their_count, their_type, window);
}

int MPI_Barrier(MPI_Comm comm) { return record("barrier"), PMPI_Barrier(comm); }

int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
  return record("barrier"), PMPI_Ibarrier(comm, request);
}

int MPI_Allreduce(const void* data, void* into, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  return record("collective"), PMPI_Allreduce(data, into, count, type, op, comm);
}

int MPI_Iallreduce(const void* data, void* into, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  return record("collective"), PMPI_Iallreduce(data, into, count, type, op, comm, request);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return record("collective"), PMPI_Bcast(data, count, type, root, comm);
}

// Called once, while the job starts.
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy) {
  int level = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &my_rank);
  PMPI_Query_thread(&level);
  recording = true;
  record(level == MPI_THREAD_SINGLE ? "one-thread" : "threads-declared");
  return PMPI_Comm_dup(comm, copy);
}

int MPI_Finalize() {
  recording = false;
  std::ofstream file(std::getenv("TIMELINE") + ('/' + std::to_string(my_rank)));
  for (std::size_t i = 0; i < recorded; ++i) {
    const Event& event = events[i];
    file << event.time << ' ' << event.kind << ' ' << event.peer << ' ' << event.bytes << '\n';
  }
  return PMPI_Finalize();
}
}
