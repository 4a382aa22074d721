#include "acceptance/signoff/judging/last_launches.hpp"

#include <fmt/format.h>

#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// Its reason may be that the node has no GPU left.
std::string still_skipped(const Campaign& campaign, const App& app) {
  const auto is_skipped = [&](const Reading& reading) {
    return reading.status == Status::skipped && !reading.set_aside &&
           campaign.runs[reading.run].states_load;
  };
  const auto axes_of = [&](const Series& series) {
    return series.parameters.only(app.schema.axis_names()).str();
  };
  std::map<std::pair<std::string, Id>, const Reading*> last;  // by axes and host
  for (const Series& series : app.series) {
    for (const Reading& reading : series.readings) {
      if (!is_skipped(reading)) continue;
      for (const Id host : campaign.hosts_behind(app, reading)) {
        const Reading*& known = last[{axes_of(series), host}];
        if (known == nullptr || known->launch < reading.launch) known = &reading;
      }
    }
  }
  if (last.empty()) return {};
  for (const Series& series : app.series) {
    const std::string axes = axes_of(series);
    for (const Reading& reading : series.readings) {
      if (reading.status != Status::verified) continue;
      for (const Id host : campaign.hosts_behind(app, reading)) {
        const auto found = last.find({axes, host});
        if (found != last.end() && found->second->launch < reading.launch) last.erase(found);
      }
    }
  }
  if (last.empty()) return {};
  const Reading& reading = *std::ranges::max_element(last, {}, [](const auto& own) {
                              return own.second->launch;
                            })->second;
  return fmt::format(
      "{} skipped a result that no clause judges, of {}; check that nothing has gone: {}",
      campaign.runs[reading.run].file, describe_subject(app.subjects[reading.subject].fields),
      campaign.remarks[reading.remark].reason);
}

std::set<Id> hosts_with_gpus(const Campaign& campaign) {
  std::set<Id> hosts;
  for (const auto& [name, app] : campaign.apps) {
    for (const auto& [host, device] : app.devices) {
      if (!rule_holds("device_type=cpu", device)) hosts.insert(host);
    }
  }
  return hosts;
}

// What a node's tasks computed on in one launch.
struct Resources {
  bool has_device = false;
  std::uint64_t tasks = 0, threads = 0;  // no threads if the user chose their number
};
using ByLaunch = std::map<Id, Resources>;

std::map<Id, ByLaunch> resources_of(const Campaign& campaign, const App& app) {
  std::map<Id, ByLaunch> by_host;
  for (const Series& series : app.series) {
    const Case& c = series.parameters;
    for (const Reading& reading : series.readings) {
      const Run& run = campaign.runs[reading.run];
      const Subject& subject = app.subjects[reading.subject];
      if (reading.status != Status::verified || !run.states_load || subject.hosts.size() != 1)
        continue;
      Resources& used = by_host[subject.hosts[0]][reading.launch];
      const bool on_cpu = is_cpu(c, subject.fields);
      used.has_device = used.has_device || !on_cpu;
      used.tasks = run.ranks_per_node;
      if (on_cpu && c.has("threads") && run.threads_set == 0) used.threads = c.count("threads");
    }
  }
  return by_host;
}

// Where all hosts did alike, the launch asked for it.
std::string lesser_resources(const Campaign& campaign, const App& app,
                             const std::set<Id>& with_gpus) {
  const std::map<Id, ByLaunch> records = resources_of(campaign, app);
  std::set<Id> on_cpus, with_fewer;
  bool any_on_device = false;
  for (const auto& [host, record] : records) {
    const Resources& last = record.rbegin()->second;
    any_on_device = any_on_device || last.has_device;
    if (!last.has_device && with_gpus.contains(host)) on_cpus.insert(host);
    for (const auto& [launch, used] : record) {
      if (last.threads > 0 && used.tasks == last.tasks && used.threads > last.threads)
        with_fewer.insert(host);
    }
  }
  const bool fell_back = any_on_device && !on_cpus.empty();
  if (!fell_back && (with_fewer.empty() || with_fewer.size() == records.size())) return {};
  return fmt::format("the last launch of {} on {} had {}; check that none has gone",
                     app.schema.name, campaign.hosts.list(fell_back ? on_cpus : with_fewer, 4),
                     fell_back ? "no GPU" : "fewer cores than before");
}

}  // namespace

std::vector<std::string> signs_in_last_launches(const Campaign& campaign) {
  const std::set<Id> with_gpus = hosts_with_gpus(campaign);
  std::vector<std::string> signs;
  for (const auto& [name, app] : campaign.apps) {
    signs.push_back(still_skipped(campaign, app));
    if (runs_per_task(name)) signs.push_back(lesser_resources(campaign, app, with_gpus));
  }
  std::erase(signs, "");
  return signs;
}

}  // namespace shakedown::signoff
