#include "common/mpi/world.hpp"
#include "mpi_pingpong/options.hpp"
#include "mpi_pingpong/sweep.hpp"

int main(int argc, char** argv) {
  using namespace shakedown;
  std::optional<pingpong::TopologyFile> topology;
  return mpi::run_miniapp(
      argc, argv, pingpong::miniapp(topology),
      [&](Run& run, mpi::World& world) { pingpong::sweep(run, world, topology); });
}
