// A faulty machine. Each fault strikes the rank VICTIM, at the event that its variable numbers
// from 0. A transfer is a payload that the rank sends, or one of its one-sided operations.
//
//   FLIP      this transfer, a send, has a bit flipped
//   STALE     from this transfer on, a send has the first element of the one before it
//   LOSE      this transfer, a one-sided one, is dropped
//   STRAY     this transfer, a put, also writes the element after its first
//   REPEAT    this transfer, a fetch-add, is applied again once it has fetched
//   MISREAD   this transfer, a fetch-add, adds rightly but fetches a wrong bit
//   FAIL      this transfer returns an error
//   FREEZE    the rank stops for good at this transfer
//   DISCARD   this payload is received elsewhere
//   INDEX     this list of indices has INDEX_ERROR added to its first
//   SHARED    from this MPI_Win_sync on, the shared array's first element is zeroed
//   MEMORY    at this many barriers, the first element of the latest large array is zeroed
//   LATE_MS   every payload's receive and every flush is this late
//   EVERY     only one in this many of those is late
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "pgas_gather/memory.hpp"
#include "tests/support/interpose.hpp"

namespace {

constexpr auto guard = shakedown::pgas::Array::guard;

long transfer = -1;
double *shared_array = nullptr, *large_array = nullptr;

bool is_victim() {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == environment_number("VICTIM", -1);
}

bool strikes(const char* fault, long event) {
  return event == environment_number(fault, -1) && is_victim();
}

bool next_transfer_fails() {
  ++transfer;
  while (strikes("FREEZE", transfer)) pause();
  return strikes("FAIL", transfer);
}

void be_late() {
  static long events = 0;
  if (++events % environment_number("EVERY", 1) != 0) return;
  if (const long late = environment_number("LATE_MS", 0); late > 0 && is_victim())
    usleep(late * 1000);
}

template <class Element>
Element* copy_of(const void* data, int count) {
  static std::vector<Element> copy;
  copy.assign(static_cast<const Element*>(data), static_cast<const Element*>(data) + count);
  return copy.data();
}

}  // namespace

extern "C" {

int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  static long lists = 0, barriers = environment_number("MEMORY", 0);
  if (type == MPI_BYTE && large_array != nullptr && is_victim() && barriers-- > 0) *large_array = 0;
  if (type == MPI_DOUBLE && next_transfer_fails()) return MPI_ERR_OTHER;
  if (type == MPI_DOUBLE && strikes("FLIP", transfer)) {
    auto* copy = copy_of<double>(data, count);
    *reinterpret_cast<unsigned char*>(copy + count / 2) ^= 1;
    data = copy;
  }
  if (type == MPI_DOUBLE && transfer + 1 >= environment_number("STALE", LONG_MAX) && is_victim()) {
    static std::optional<double> last;
    auto* copy = copy_of<double>(data, count);
    copy[0] = std::exchange(last, copy[0]).value_or(copy[0]);
    data = copy;
  }
  if (type == MPI_INT32_T && strikes("INDEX", lists++)) {
    auto* copy = copy_of<std::int32_t>(data, count);
    copy[0] += static_cast<std::int32_t>(environment_number("INDEX_ERROR", 0));
    data = copy;
  }
  return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  static long payloads = 0;
  if (type == MPI_DOUBLE) be_late();
  if (type == MPI_DOUBLE && strikes("DISCARD", payloads++)) data = copy_of<double>(data, count);
  return PMPI_Irecv(data, count, type, peer, tag, comm, request);
}

int MPI_Get(void* data, int count, MPI_Datatype type, int peer, MPI_Aint at, int their_count,
            MPI_Datatype their_type, MPI_Win window) {
  if (next_transfer_fails()) return MPI_ERR_OTHER;
  if (strikes("LOSE", transfer)) return MPI_SUCCESS;
  return PMPI_Get(data, count, type, peer, at, their_count, their_type, window);
}

int MPI_Put(const void* data, int count, MPI_Datatype type, int peer, MPI_Aint at, int their_count,
            MPI_Datatype their_type, MPI_Win window) {
  if (next_transfer_fails()) return MPI_ERR_OTHER;
  if (strikes("LOSE", transfer)) return MPI_SUCCESS;
  if (strikes("STRAY", transfer))
    PMPI_Put(data, 1, MPI_DOUBLE, peer, at + 1, 1, MPI_DOUBLE, window);
  return PMPI_Put(data, count, type, peer, at, their_count, their_type, window);
}

int MPI_Fetch_and_op(const void* addend, void* fetched, MPI_Datatype type, int peer, MPI_Aint at,
                     MPI_Op op, MPI_Win window) {
  if (next_transfer_fails()) return MPI_ERR_OTHER;
  if (strikes("LOSE", transfer)) return MPI_SUCCESS;
  const int code = PMPI_Fetch_and_op(addend, fetched, type, peer, at, op, window);
  if (strikes("REPEAT", transfer)) PMPI_Accumulate(addend, 1, type, peer, at, 1, type, op, window);
  if (strikes("MISREAD", transfer)) {
    PMPI_Win_flush(peer, window);
    *static_cast<unsigned char*>(fetched) ^= 1;
  }
  return code;
}

int MPI_Win_flush(int peer, MPI_Win window) {
  be_late();
  return PMPI_Win_flush(peer, window);
}

int MPI_Win_shared_query(MPI_Win window, int rank, MPI_Aint* bytes, int* unit, void* start) {
  const int code = PMPI_Win_shared_query(window, rank, bytes, unit, start);
  shared_array = *static_cast<double**>(start) + guard;
  return code;
}

int MPI_Win_sync(MPI_Win window) {
  static long syncs = 0;
  if (syncs++ >= environment_number("SHARED", LONG_MAX) && is_victim()) *shared_array = 0;
  return PMPI_Win_sync(window);
}

int madvise(void* start, std::size_t bytes, int advice) noexcept {
  if (advice == MADV_HUGEPAGE && is_in_program(__builtin_return_address(0)))
    large_array = static_cast<double*>(start) + guard;
  return NEXT(madvise)(start, bytes, advice);
}
}
