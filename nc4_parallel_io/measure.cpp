#include "nc4_parallel_io/measure.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <map>

#include "common/base/hash.hpp"
#include "common/base/text.hpp"
#include "common/run/watchdog.hpp"
#include "nc4_parallel_io/advice.hpp"
#include "nc4_parallel_io/benchmark.hpp"
#include "nc4_parallel_io/collectives.hpp"
#include "nc4_parallel_io/findings.hpp"
#include "nc4_parallel_io/layers/file.hpp"
#include "nc4_parallel_io/scratch_file.hpp"
#include "nc4_parallel_io/storage.hpp"
#include "nc4_parallel_io/workspace.hpp"

namespace shakedown::nc4 {
namespace {

bool keeps_files(const Settings& settings) { return settings.options.contains("keep"); }

std::string kept_name(const Workspace& workspace, const Experiment& e, std::size_t number) {
  const std::map<Layer, std::string> endings = {
      {Layer::netcdf, "nc"}, {Layer::hdf5, "h5"}, {Layer::mpiio, "bin"}};
  return fmt::format("{}-{}-{}-{}-{}.{}", workspace.prefix, number + 1,
                     name_of(workloads, e.workload), name_of(layouts, e.layout), e.chunks_text(),
                     endings.at(e.layer));
}

// Removes the file, or gives it its lasting name, and waits until the file system has done so:
// the next sample must not pay for it.
void put_away(const std::string& name, const std::string& lasting_name, mpi::World& world) {
  if (world.rank() == 0) {
    const char* call = lasting_name.empty() ? "remove" : "rename";
    heartbeat(call);
    const int code = lasting_name.empty() ? std::remove(name.c_str())
                                          : std::rename(name.c_str(), lasting_name.c_str());
    if (code != 0) throw_io_error(call, errno);
    Descriptor(".", O_RDONLY).sync();
  }
  world.wait_for_all();
}

// The warm-up is file 0, with one time step of one variable. A wrong file is the last.
Measurement take_samples(const Experiment& e, std::size_t number, Run& run,
                         const Workspace& workspace, mpi::World& world) {
  Experiment warm_up = e;
  warm_up.variables = 1;
  warm_up.grid[step] = warm_up.chunk[step] = 1;

  const Settings& settings = run.settings();
  Measurement m;
  double own_seconds = 0;
  for (int n = 0; n <= settings.samples && m.mismatch.empty(); ++n) {
    const std::string name = fmt::format("{}-{}-{}.part", workspace.prefix, number + 1, n);
    const ScratchFile scratch(workspace.path_of(name));
    const Sample sample =
        write_and_read(n == 0 ? warm_up : e, name, mix(settings.seed, number, n), run, world);
    m.mismatch = sample.mismatch;
    if (n > 0) {
      m.samples.push_back(sample);
      own_seconds += sample.own_seconds;
    }
    std::string lasting_name;
    if (n == settings.samples || !m.mismatch.empty()) {
      m.hints = hints_in_force(name, e.hints);
      if (keeps_files(settings)) {
        lasting_name = kept_name(workspace, e, number);
        m.kept_path = workspace.path_of(lasting_name);
      }
    }
    put_away(name, lasting_name, world);
  }
  m.slowest_rank = largest(own_seconds).rank;
  m.slowest_host = world.host_of(m.slowest_rank);
  m.idle_ranks = on_any_rank(e.slab(world.rank()).empty());
  return m;
}

}  // namespace

void measure(Run& run, mpi::World& world) {
  run.on_abort(remove_scratch_files);
  const Workspace workspace = enter_workspace(run.settings().options.at("dir"), world);
  check_room(workspace, run.cases(), keeps_files(run.settings()), world);
  start_libraries(run);

  std::vector<Result> results;  // on rank 0
  for (std::size_t number = 0; number < run.cases().size(); ++number) {
    const Case& c = run.cases()[number];
    run.begin(c);
    const Experiment e = make_experiment(c, world.ranks());
    Result result = {.parameters = c, .subject = {{"path", workspace.path}}};
    result.parameters.set("ranks", world.ranks()).set("nodes", world.nodes());
    result.details.set("filesystem", workspace.filesystem);
    if (const std::string obstacle = e.obstacle(); !obstacle.empty()) {
      result.skip(obstacle);
    } else {
      if (const std::string line = forewarning(e); !line.empty()) run.warn(line);
      record(e, take_samples(e, number, run, workspace, world), workspace, result);
    }
    for (const std::string& line : warnings(result)) run.warn(line);
    run.report(world.rank() == 0 ? std::vector{result} : std::vector<Result>{});
    if (world.rank() == 0) results.push_back(result);
  }

  run.remark(fmt::format("Measured in {} ({}), on {} file(s) per case (--samples).",
                         printable(workspace.path), workspace.filesystem, run.settings().samples));
  if (keeps_files(run.settings())) {
    run.remark(fmt::format("Kept the last file of each case: {}-*",
                           printable(workspace.path_of(workspace.prefix))));
  }
  for (const std::string& line : best_settings(results)) run.remark(line);
}

}  // namespace shakedown::nc4
