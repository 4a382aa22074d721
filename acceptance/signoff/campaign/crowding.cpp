#include "acceptance/signoff/campaign/crowding.hpp"

namespace shakedown::signoff {
namespace {

// Those whose tasks of one launch, on one node, had fewer CPUs than threads.
std::set<Id> crowded_runs(const Campaign& campaign, const App& app) {
  using Threads = std::map<Id, std::uint64_t>;  // by run
  std::map<std::pair<Id, Id>, Threads> teams;   // by host and launch
  for (const Series& series : app.series) {
    if (!series.parameters.has("threads")) continue;
    for (const Reading& reading : series.readings) {
      const Run& run = campaign.runs[reading.run];
      if (run.tasks < 2 || run.cpu_list.empty() || run.hosts.empty() || reading.set_aside) continue;
      teams[{run.hosts.front(), run.launch}][reading.run] = series.parameters.count("threads");
    }
  }
  std::set<Id> crowded;
  for (const auto& [place, tasks] : teams) {
    Cpus cpus;
    std::uint64_t threads = 0;
    for (const auto& [id, own] : tasks) {
      cpus.merge(cpus_of(campaign.runs[id]));
      threads += own;
    }
    if (threads <= cpus.size()) continue;
    for (const auto& [id, own] : tasks) crowded.insert(id);
  }
  return crowded;
}

}  // namespace

Cpus cpus_of(const Run& run) {
  if (run.cpu_list.empty()) return {};
  const std::vector<std::string> cpus =
      within(run.file + ", cpu_list", [&] { return expand_hostlist('[' + run.cpu_list + ']'); });
  return {cpus.begin(), cpus.end()};
}

void label_crowded_tasks(Campaign& campaign) {
  std::map<Id, Id> relabelled;  // remarks
  std::set<Id> hosts;
  for (auto& [name, app] : campaign.apps) {
    const std::set<Id> crowded = crowded_runs(campaign, app);
    for (Series& series : app.series) {
      for (Reading& reading : series.readings) {
        if (!crowded.contains(reading.run) ||
            contains(campaign.remarks[reading.remark].labels, "oversubscribed"))
          continue;
        const auto [entry, fresh] = relabelled.emplace(reading.remark, campaign.remarks.size());
        if (fresh) {
          Remark remark = campaign.remarks[reading.remark];
          remark.labels.emplace_back("oversubscribed");
          campaign.remarks.push_back(std::move(remark));
        }
        reading.remark = entry->second;
        hosts.insert(campaign.runs[reading.run].hosts.front());
      }
    }
  }
  if (hosts.empty()) return;
  campaign.dropouts.push_back("the tasks of " + campaign.hosts.list(hosts, 4) +
                              " had the same CPUs, so others may have gone untested");
}

}  // namespace shakedown::signoff
