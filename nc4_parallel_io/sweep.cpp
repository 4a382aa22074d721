#include "nc4_parallel_io/sweep.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "nc4_parallel_io/advice.hpp"
#include "nc4_parallel_io/experiment.hpp"
#include "nc4_parallel_io/layers/file.hpp"
#include "nc4_parallel_io/measurement.hpp"
#include "nc4_parallel_io/options.hpp"
#include "nc4_parallel_io/results.hpp"
#include "nc4_parallel_io/scratch_file.hpp"
#include "nc4_parallel_io/workspace.hpp"

namespace shakedown::nc4 {

void sweep(Run& run, mpi::World& world) {
  run.on_abort(remove_scratch_files);
  const Workspace workspace = enter_workspace(run.settings().options.at("dir"), world);
  check_room(workspace, run.cases(), keeps_files(run.settings()), world);
  start_libraries(run);

  std::vector<Result> results;       // on rank 0
  std::vector<std::string> samples;  // A contract may ask for more in some cases.
  for (std::size_t number = 0; number < run.cases().size(); ++number) {
    const Case& c = run.cases()[number];
    run.begin(c);
    add_once(samples, std::to_string(run.settings().samples));
    const Experiment e = make_experiment(c, world.ranks());
    Result result = blank_result(c, workspace, world);
    if (const std::string obstacle = e.obstacle(); !obstacle.empty()) {
      result.skip(obstacle);
    } else {
      if (const std::string line = forewarning(e); !line.empty()) run.warn(line);
      record(e, measure(e, number, run, workspace, world), workspace, result);
    }
    for (const std::string& line : warnings(result)) run.warn(line);
    run.report(world.rank() == 0 ? std::vector{result} : std::vector<Result>{});
    if (world.rank() == 0) results.push_back(result);
  }

  run.remark(fmt::format("Measured in {} ({}), on {} file(s) per case (--samples).",
                         printable(workspace.path), workspace.filesystem, join(samples, " or ")));
  if (keeps_files(run.settings())) {
    run.remark(fmt::format("Kept the last file of each case: {}-*",
                           printable(workspace.path_of(workspace.prefix))));
  }
  for (const std::string& line : best_settings(results)) run.remark(line);
}

}  // namespace shakedown::nc4
