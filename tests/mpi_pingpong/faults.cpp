// A faulty network, set up by environment variables. Sets of ranks are bit masks.
//
//   LATENCY_US  every payload takes this long, and ranks sleep while they wait for one. Unlike
//               ranks that yield, they then keep the same pace on a busy core and on an idle one
//   SLOW_NODES  messages from these ranks are late by DELAY_US
//   DEAF_NODES  so are messages to these ranks
//   SLOW_LINK   so are messages between these two ranks
//   FAR_GROUP   so are messages between these ranks and the others
//   SLOW_UNTIL  a rank recovers once this many of its messages have been late
//   VICTIM      the rank that the next seven strike; its payloads count from 0
//   FLIP        this payload has a bit flipped at OFFSET
//   FLIP_FROM   so have this one and all later ones
//   LOSE        this payload never reaches the buffer
//   FREEZE      it stops with SIGSTOP before this payload
//   DIE         it is killed before this payload
//   NAP_US      it loses its core for this long after every fourth MPI_Waitall
//   NO_HUGE     the kernel gives it no huge pages
//   COUNT       each rank prints how many payloads it received
#include <mpi.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdio>
#include <vector>

#include "tests/support/interpose.hpp"

namespace {

constexpr int payload_tag = 1;

long received = 0;
char* to_flip = nullptr;
MPI_Request* receiving = nullptr;  // the latest MPI_Irecv

int my_rank() {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

bool is_payload(int tag, MPI_Comm comm) { return tag == payload_tag && comm == MPI_COMM_WORLD; }

bool is_victim() { return my_rank() == environment_number("VICTIM", -1); }

void delay_message_to(int peer) {
  static long left = environment_number("SLOW_UNTIL", LONG_MAX);
  const long me = 1L << my_rank(), other = 1L << peer, far = environment_number("FAR_GROUP", 0);
  const bool slow = (environment_number("SLOW_NODES", 0) & me) != 0 ||
                    (environment_number("DEAF_NODES", 0) & other) != 0 ||
                    environment_number("SLOW_LINK", 0) == (me | other) ||
                    ((far & me) != 0) != ((far & other) != 0);
  if (const long latency = environment_number("LATENCY_US", 0)) usleep(latency);
  if (slow && left-- > 0) usleep(environment_number("DELAY_US", 0));
}

int wait_for(int count, MPI_Request* requests) {
  if (environment_number("LATENCY_US", 0) == 0)
    return PMPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  for (int done = 0;; usleep(50)) {
    const int code = PMPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
    if (code != MPI_SUCCESS || done != 0) return code;
  }
}

void* destination(void* buffer, int count) {
  static std::vector<char> elsewhere;
  const long number = received++;
  if (!is_victim()) return buffer;
  if (number == environment_number("FREEZE", -1)) std::raise(SIGSTOP);
  if (number == environment_number("DIE", -1)) std::raise(SIGKILL);
  if (number == environment_number("FLIP", -1) ||
      number >= environment_number("FLIP_FROM", LONG_MAX)) {
    to_flip = static_cast<char*>(buffer) + environment_number("OFFSET", 0);
  }
  if (number != environment_number("LOSE", -1)) return buffer;
  elsewhere.resize(count);
  return elsewhere.data();
}

void flip_what_arrived() {
  if (to_flip != nullptr) *to_flip ^= 0x10;
  to_flip = nullptr;
}

}  // namespace

extern "C" {

int MPI_Send(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  if (is_payload(tag, comm)) delay_message_to(peer);
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Isend(data, count, type, peer, tag, comm, &request);
  return wait_for(1, &request);
}

int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (is_payload(tag, comm)) delay_message_to(peer);
  return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

int MPI_Recv(void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
             MPI_Status* /*ignored*/) {
  if (is_payload(tag, comm)) data = destination(data, count);
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Irecv(data, count, type, peer, tag, comm, &request);
  const int code = wait_for(1, &request);
  if (is_payload(tag, comm)) flip_what_arrived();
  return code;
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (is_payload(tag, comm)) data = destination(data, count);
  receiving = request;
  return PMPI_Irecv(data, count, type, peer, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* /*ignored*/) {
  const int code = wait_for(count, requests);
  if (requests + count - 1 == receiving) flip_what_arrived();
  static long calls = 0;
  if (const long nap = environment_number("NAP_US", 0); nap > 0 && ++calls % 4 == 0 && is_victim())
    usleep(nap);
  return code;
}

// Called once, while the job starts.
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy) {
  if (is_victim() && environment_number("NO_HUGE", 0) != 0) prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  return PMPI_Comm_dup(comm, copy);
}

int MPI_Finalize() {
  if (environment_number("COUNT", 0) != 0) std::fprintf(stderr, "received %ld\n", received);
  return PMPI_Finalize();
}
}
