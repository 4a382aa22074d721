#include "common/mpi/world.hpp"
#include "nc4_parallel_io/measure.hpp"
#include "nc4_parallel_io/options.hpp"

int main(int argc, char** argv) {
  using namespace shakedown;
  return mpi::run_miniapp(argc, argv, nc4::declare_miniapp(), nc4::measure);
}
