#include "common/run/run.hpp"
#include "kokkos_umap/options.hpp"
#include "kokkos_umap/sweep.hpp"

int main(int argc, char** argv) {
  using namespace shakedown;
  return run_miniapp(argc, argv, umap::miniapp(), umap::sweep);
}
