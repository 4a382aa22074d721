// Names each pretend node of MPICH's fork launcher: n0, n1, ... for equal blocks of ranks.
#include <mpi.h>

#include <cstdio>

#include "tests/support/interpose.hpp"

extern "C" int MPI_Get_processor_name(char* name, int* length) {
  const long node = environment_number("PMI_RANK", 0) / environment_number("MPI_LOCALNRANKS", 1);
  *length = std::snprintf(name, MPI_MAX_PROCESSOR_NAME, "n%ld", node);
  return MPI_SUCCESS;
}
