#include "common/run/run.hpp"
#include "ocl_uncoalesced/options.hpp"
#include "ocl_uncoalesced/sweep.hpp"

int main(int argc, char** argv) {
  using namespace shakedown;
  return run_miniapp(argc, argv, ocl::miniapp(), ocl::sweep);
}
