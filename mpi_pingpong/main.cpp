#include "common/mpi/world.hpp"
#include "mpi_pingpong/options.hpp"
#include "mpi_pingpong/sweep.hpp"

int main(int argc, char** argv) {
  using namespace shakedown;
  return mpi::run_miniapp(argc, argv, pingpong::miniapp(), pingpong::sweep);
}
