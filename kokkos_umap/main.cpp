#include <iostream>
#include <optional>

#include "common/run/run.hpp"
#include "kokkos_umap/csv_files.hpp"
#include "kokkos_umap/device.hpp"
#include "kokkos_umap/options.hpp"
#include "kokkos_umap/results.hpp"

namespace shakedown::umap {
namespace {

void measure_all(Run& run) {
  const Settings& settings = run.settings();
  const Device device(settings.passed_through, settings.verbose);
  std::cerr << device.greeting();
  const DeviceFacts facts = device.facts();
  refuse_if_too_large(run.cases(), facts);

  std::optional<CsvFiles> csv_files;
  if (const auto prefix = settings.options.find("csv-prefix"); prefix != settings.options.end()) {
    csv_files.emplace(prefix->second);
  }
  warn_of_placement(run, facts);

  for (const Case& c : run.cases()) {
    run.begin(c);
    const Result result = measure_case(c, settings, facts);
    run.report({result});
    if (csv_files) csv_files->add(result);
  }
}

}  // namespace
}  // namespace shakedown::umap

int main(int argc, char** argv) {
  using namespace shakedown;
  return run_miniapp(argc, argv, umap::declare_miniapp(), umap::measure_all);
}
