#include "common/mpi/world.hpp"
#include "nc4_parallel_io/options.hpp"
#include "nc4_parallel_io/sweep.hpp"

int main(int argc, char** argv) {
  using namespace shakedown;
  return mpi::run_miniapp(argc, argv, nc4::miniapp(), nc4::sweep);
}
