// The launcher's task VICTIM never gets through MPI_Init_thread. With KILLED, it dies there.
#include <mpi.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/interpose.hpp"

extern "C" int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  const long rank = environment_number("OMPI_COMM_WORLD_RANK", environment_number("PMI_RANK", 0));
  while (rank == environment_number("VICTIM", -1)) {
    if (environment_number("KILLED", 0) != 0) raise(SIGKILL);
    pause();
  }
  return PMPI_Init_thread(argc, argv, required, provided);
}
