#include "acceptance/signoff/campaign/numbering.hpp"

#include <fmt/format.h>

#include <numeric>

namespace shakedown::signoff {
namespace {

using Tasks = std::vector<Run*>;  // in order of starting

// The tasks of an srun step are one launch. If each task runs a miniapp several times in turn,
// their first runs are one launch, their second runs another. Other launchers give no step, so the
// first runs of each local rank on a node are one launch, and so on. Without local ranks, as many
// runs as they started tasks there are.
std::vector<Tasks> launches_by_launcher(std::vector<Run>& runs) {
  std::vector<Id> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Id id) { return runs[id].started; });
  Names names;
  std::vector<Tasks> launches;
  std::map<std::string, int> turns;
  for (const Id id : order) {
    Run& run = runs[id];
    const std::string step = run.miniapp + ' ' + run.step;
    std::string launch = fmt::format("run {}", id);
    if (!run.step.empty()) {
      launch =
          fmt::format("{} turn {}", step, run.task.empty() ? 0 : turns[step + ' ' + run.task]++);
    } else if (run.tasks > 1 && !run.hosts.empty()) {
      const int per_turn = run.task.empty() ? run.tasks : 1;
      const std::string group =
          fmt::format("{} by {}/{} on {}", step, run.tasks, per_turn, run.hosts[0]);
      launch = fmt::format("{} turn {}", group, turns[group + run.task]++ / per_turn);
    }
    const Id number = names.id(launch);
    launches.resize(names.size());
    launches[number].push_back(&run);
  }
  return launches;
}

// Under mpiexec, pdsh or a job array, only its dates tie a node's launch to those of other nodes.
bool may_join(const Tasks& tasks) {
  const Run& first = *tasks.front();
  return runs_per_task(first.miniapp) && first.states_load && first.states_end &&
         first.batch_step == nullptr && first.hosts.size() == 1 &&
         std::ranges::all_of(tasks, [&](const Run* run) { return run->hosts == first.hosts; });
}

// Launches of one node each, which began in the first half of the earliest one.
struct Wave {
  Id launch = 0;
  double until = 0;
  std::map<Id, std::set<std::string>> ranks = {};  // by host

  // Where a host file names a node again after others, mpiexec takes each line for a node.
  bool has_room_for(const Run& run) const {
    const auto own = ranks.find(run.hosts[0]);
    return own == ranks.end() || (run.step.empty() && !run.rank.empty() &&
                                  !own->second.contains(run.rank) && !own->second.contains(""));
  }
};

}  // namespace

void number_launches(std::vector<Run>& runs) {
  Id launches = 0;
  std::map<std::pair<std::string, std::string>, std::vector<Wave>> open;  // by miniapp and cluster
  for (const Tasks& tasks : launches_by_launcher(runs)) {
    const Run& first = *tasks.front();
    std::vector<Wave>& waves = open[{first.miniapp, first.cluster}];
    if (!may_join(tasks)) {
      waves.clear();
      for (Run* run : tasks) run->launch = launches;
      ++launches;
      continue;
    }
    std::erase_if(waves, [&](const Wave& wave) { return wave.until < first.started; });
    auto own =
        std::ranges::find_if(waves, [&](const Wave& wave) { return wave.has_room_for(first); });
    if (own == waves.end())
      own = waves.insert(own, {launches++, (first.started + first.ended) / 2});
    for (Run* run : tasks) {
      run->launch = own->launch;
      own->ranks[first.hosts[0]].insert(run->rank);
    }
  }
}

}  // namespace shakedown::signoff
