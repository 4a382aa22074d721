#include "common/mpi/world.hpp"
#include "pgas_gather/options.hpp"
#include "pgas_gather/sweep.hpp"

int main(int argc, char** argv) {
  using namespace shakedown;
  return mpi::run_miniapp(argc, argv, pgas::miniapp(), pgas::sweep);
}
