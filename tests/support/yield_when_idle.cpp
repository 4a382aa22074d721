// MPICH spins while it waits, so with more ranks than cores each message costs a time slice.
#include <sched.h>

#include "tests/support/interpose.hpp"

extern "C" unsigned ucp_worker_progress(void* worker) {
  const unsigned events = NEXT(ucp_worker_progress)(worker);
  if (events == 0) sched_yield();
  return events;
}
