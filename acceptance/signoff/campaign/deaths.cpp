#include "acceptance/signoff/campaign/deaths.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

std::uint64_t ranks_of(const Run& run) { return run.tasks > 0 ? run.tasks : run.ranks_per_node; }

// Left to itself, it takes every core.
std::uint64_t threads_wanted(const Run& run) {
  if (run.miniapp != "kokkos_umap") return 0;
  return run.threads_set > 0 ? run.threads_set : UINT64_MAX;
}

// The deepest that any run had. The root is none, since it holds every folder that lacks its mount.
std::string mount_of(const std::string& folder, const std::set<std::string>& mounts) {
  std::string deepest;
  for (const std::string& mount : mounts) {
    if (mount != "/" && lies_in(folder, mount)) deepest = mount;
  }
  return deepest;
}

bool repeats(const Run& later, const Run& dead, const std::string& mount) {
  return later.miniapp == dead.miniapp && later.has_results && !later.outdated &&
         ranks_of(later) >= ranks_of(dead) && threads_wanted(later) >= threads_wanted(dead) &&
         (dead.folder.empty() || later.folder == dead.folder ||
          (!mount.empty() && later.mount == mount));
}

std::string describe_launch(const Run& run) {
  std::string text = run.folder.empty() ? "" : " in " + printable(run.folder);
  if (ranks_of(run) > 1) text += " with " + counted(ranks_of(run), "rank");
  if (const std::uint64_t threads = threads_wanted(run); threads > 0)
    text += threads == UINT64_MAX ? " on all cores" : " on " + counted(threads, "thread");
  return text;
}

// The script runs a step that lost a node again, but with whatever ranks it is given by then.
void owe_fatal_loads(Campaign& campaign) {
  for (Run& dead : campaign.runs) {
    if (dead.has_results || dead.batch_step == nullptr || !dead.batch_step->cut) continue;
    for (const std::string& node : dead.batch_step->cut->nodes) {
      const std::optional<Id> host = campaign.hosts.find(node);
      if (!host || !contains(dead.hosts, *host)) continue;
      std::uint64_t most = 0;  // Other rules owe it a run at all.
      for (const Run& later : campaign.runs) {
        if (later.miniapp == dead.miniapp && later.has_results && later.began > dead.began &&
            contains(later.hosts, *host))
          most = std::max(most, ranks_of(later));
      }
      if (most == 0 || most >= ranks_of(dead)) continue;
      dead.damage = fmt::format(
          "{} dropped out under {} of {}, and has had fewer since; run as many again, or move {} "
          "away",
          node, counted(ranks_of(dead), "rank"), dead.miniapp, dead.file);
    }
  }
}

}  // namespace

std::string folder_of(const RunRecord& run) {
  if (run.schema.name != "nc4_parallel_io") return {};
  std::filesystem::path folder;
  for (std::size_t i = 1; i < run.command.size(); ++i) {
    if (run.command[i - 1] == "--dir") folder = run.command[i];
    if (run.command[i].starts_with("--dir=")) folder = run.command[i].substr(6);
  }
  if (run.environment.has("PWD")) folder = run.environment.text("PWD") / folder;
  return folder.is_absolute() ? (folder / "").lexically_normal().string() : "";
}

void owe_dead_runs(Campaign& campaign) {
  owe_fatal_loads(campaign);
  const auto is_owed = [&](const Run& run) {
    return !run.death.empty() && !run.has_results && run.hosts.size() == 1 &&
           run.hosts[0] < campaign.hosts.members;
  };
  if (std::ranges::none_of(campaign.runs, is_owed)) return;
  std::set<std::string> mounts;
  std::map<Id, std::vector<const Run*>> by_host;
  for (const Run& run : campaign.runs) {
    if (!run.mount.empty()) mounts.insert(run.mount);
    for (const Id host : run.hosts) by_host[host].push_back(&run);
  }
  for (Run& dead : campaign.runs) {
    if (!is_owed(dead)) continue;
    const std::string mount = mount_of(dead.folder, mounts);
    const auto makes_up = [&](const Run* later) { return repeats(*later, dead, mount); };
    if (std::ranges::any_of(by_host[dead.hosts[0]], makes_up)) continue;
    dead.damage = fmt::format(
        "{}; since its repair, {} has not run {}{}; do that, or if that launch was a mistake, move "
        "the file away",
        dead.death, campaign.hosts.names[dead.hosts[0]], dead.miniapp, describe_launch(dead));
  }
}

}  // namespace shakedown::signoff
