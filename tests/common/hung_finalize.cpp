// MPI_Finalize never returns.
#include <mpi.h>
#include <unistd.h>

extern "C" int MPI_Finalize() {
  while (true) pause();
}
