#include "acceptance/signoff/judging/signs.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/judging/coverage.hpp"
#include "acceptance/signoff/judging/label_signs.hpp"
#include "acceptance/signoff/judging/notes.hpp"
#include "acceptance/signoff/judging/uplinks.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

using Standings = std::vector<Standing>;

// Too few to be the reference, but they may be the only healthy ones.
std::string far_ahead(const Clause& clause, const Standings& standings) {
  for (const Standing& standing : standings) {
    if (clause.met_by(100 * standing.reference / standing.figure)) continue;
    return fmt::format(
        "in {}, {} reaches {} %, and beside it most would fail; check that they are not all slow",
        clause.id, describe_subject(*standing.exhibit.subject), format_figure(standing.judged));
  }
  return {};
}

std::string too_good(const Clause& clause, const Standings& standings) {
  constexpr double most_lead = 5;
  if (clause.across == Across::cv) return {};
  std::map<std::pair<Id, std::string>, std::vector<const Standing*>> alike;
  for (const Standing& standing : standings) {
    const Exhibit& e = standing.exhibit;
    alike[{e.series, e.subject->only({"device"}).str()}].push_back(&standing);
  }
  for (auto& [kind, peers] : alike) {
    std::ranges::sort(peers, {}, &Standing::figure);
    const Standing* best = clause.is_floor() ? peers.back() : peers.front();
    const double ratio = best->figure / peers[peers.size() / 2]->figure;
    const double lead = clause.is_floor() ? ratio : 1 / ratio;
    if (peers.size() < 3 || !(lead > most_lead)) continue;
    return fmt::format("in {}, {} is {} times as good as the median; check that it can be true",
                       clause.id, describe_subject(*best->exhibit.subject), format_figure(lead));
  }
  return {};
}

// As "10.000" for ten thousand, or MB/s for GB/s. A slow subject must not hide it.
std::string far_too_lax(const Clause& clause, const std::vector<Standings>& cases) {
  constexpr double most_lead = 500;
  if (clause.across == Across::cv && clause.limit >= 100)
    return clause.id + " allows a cv of 100% or more; for a spread within 5%, its limit is 5";
  if (clause.unit.base == "%") return {};
  if (clause.is_floor() && clause.limit == 0)
    return clause.id + " has a floor of 0, which any figure meets";
  double least_lead = HUGE_VAL;
  for (const Standings& standings : cases) {
    double lead = standings.empty() ? HUGE_VAL : 0;  // of the case's best subject
    for (const Standing& standing : standings) {
      const double ratio = standing.figure / clause.limit;
      lead = std::max(lead, clause.is_floor() ? ratio : 1 / ratio);
      if (!run_of(standing.exhibit).states_load) return {};
    }
    least_lead = std::min(least_lead, lead);
  }
  if (least_lead < most_lead) return {};
  return fmt::format("{} is met {} times over; check its limit and unit", clause.id,
                     format_figure(least_lead));
}

std::string split_by_load(const Clause& clause, const std::vector<Standings>& cases) {
  std::map<std::string, double> references;
  for (const Standings& standings : cases) {
    if (standings.empty()) continue;
    const Exhibit& e = standings.front().exhibit;
    Case axes = *e.parameters;
    for (const char* key : {"link", "hops", "ranks", "nodes"}) axes.set(key, 0);
    const auto [first, fresh] = references.emplace(axes.str(), standings.front().reference);
    if (fresh) continue;
    return fmt::format(
        "in {}, {} is compared only with runs of its own size, which are at {} % of the others; "
        "launch them all alike",
        clause.id, describe_subject(*e.subject),
        format_figure(100 * standings.front().reference / first->second));
  }
  return {};
}

// Each has a spread of its own, so a step from one to the other does not show.
std::string split_by_series(const Clause& clause, const std::vector<Standings>& cases) {
  const auto size_of = [](const Case& c) { return c.only({"ranks", "nodes", "threads"}).str(); };
  for (const Standings& standings : cases) {
    std::map<std::uint64_t, const Case*> first;
    for (const Standing& standing : standings) {
      const Exhibit& e = standing.exhibit;
      const auto [other, fresh] = first.emplace(e.route, e.parameters);
      if (fresh) continue;
      const std::string before = size_of(*other->second), after = size_of(*e.parameters);
      return fmt::format(
          "in {}, {} ran with {}, and the cv is of each by itself; launch it alike", clause.id,
          describe_subject(*e.subject),
          before == after ? "two loads" : fmt::format("{} and with {}", before, after));
    }
  }
  return {};
}

// If that host is slow, they all are.
std::string one_partner(const Hosts& hosts, const Clause& clause, const Judged& judged) {
  if (!clause.relative() || judged.empty()) return {};
  for (const Id host : *judged.front().get().hosts) {
    const auto has_it = [&](const Exhibit& e) {
      return e.hosts->size() == 2 && e.subject->has("peer") && contains(*e.hosts, host);
    };
    if (!std::ranges::all_of(judged, has_it)) continue;
    return fmt::format("in {}, {} is in every pair, and is compared with no other; use pairing=all",
                       clause.id, hosts.names[host]);
  }
  return {};
}

// A run on another mount, such as /home, makes up a host's number.
std::string mount_left_out(const Hosts& hosts, const std::map<Id, std::set<std::string>>& mounts) {
  std::map<std::string, std::size_t> users;
  for (const auto& [host, own] : mounts) {
    for (const std::string& mount : own) ++users[mount];
  }
  for (const auto& [mount, count] : users) {
    if (count < 2 || 2 * count < mounts.size() || count == mounts.size()) continue;
    std::set<Id> lacking;
    for (const auto& [host, own] : mounts) {
      if (!own.contains(mount)) lacking.insert(host);
    }
    return printable(fmt::format("no figure of {} on {}", mount, hosts.list(lacking, 4)));
  }
  return {};
}

// A node whose GPU has no driver shows only its CPUs.
std::string cpus_beside_gpus(const Hosts& hosts, const Clause& clause, const Judged& judged) {
  if (!runs_per_task(clause.miniapp) || clause.names("device_type") || clause.names("backend"))
    return {};
  std::set<Id> on_cpus, on_gpus;
  for (const Exhibit& e : judged) {
    if (run_of(e).states_load) (is_cpu(e) ? on_cpus : on_gpus).insert(e.hosts->front());
  }
  std::erase_if(on_cpus, [&](Id host) { return on_gpus.contains(host); });
  if (on_cpus.empty() || on_gpus.empty()) return {};
  return fmt::format(
      "in {}, others had GPUs and {} only CPUs; check that none is missing, or give each kind of "
      "node a clause with host=",
      clause.id, hosts.list(on_cpus, 4));
}

}  // namespace

std::string uneven_parts(const Hosts& hosts, const Standings& standings) {
  std::map<Id, std::set<std::string>> parts;
  std::size_t most = 0;
  bool has_paths = false;
  for (const Standing& standing : standings) {
    const Exhibit& e = standing.exhibit;
    has_paths = e.subject->has("path");
    for (const Id host : *e.hosts) parts.try_emplace(host);
    for (const auto& [host, id] : devices_in(*e.subject, *e.hosts)) parts[host].insert(id);
    if (!has_paths) continue;
    const std::string& mount = run_of(e).volume;
    for (const Id host : *e.hosts)
      parts[host].insert(mount.empty() ? e.subject->text("path") : mount);
  }
  for (const auto& [host, own] : parts) most = std::max(most, own.size());
  std::set<Id> fewer;
  for (const auto& [host, own] : parts) {
    if (own.size() < most) fewer.insert(host);
  }
  if (fewer.empty()) return has_paths ? mount_left_out(hosts, parts) : "";
  return fmt::format("fewer than {} on {}", counted(most, has_paths ? "file system" : "device"),
                     hosts.list(fewer, 4));
}

std::string undersized_run(const Clause& clause, const Standings& standings) {
  if (std::ranges::any_of(clause.terms, sets_size)) return {};
  const Run* missing = nullptr;  // the largest
  std::size_t most = 0;
  for (const Standing& standing : standings) {
    const Run& run = run_of(standing.exhibit);
    if (!is_of_whole_run(clause, standing.exhibit)) continue;
    most = std::max(most, run.hosts.size());
    if (!clause.met_by(standing.judged) &&
        (missing == nullptr || missing->hosts.size() < run.hosts.size()))
      missing = &run;
  }
  if (missing == nullptr || missing->hosts.size() == most) return {};
  return fmt::format(
      "{} is met on {} hosts, and missed on {}; if it is meant for all, move runs such as {} away",
      clause.id, most, missing->hosts.size(), missing->file);
}

std::string uneven_software(const Hosts& hosts, const App& app, const Clause& clause,
                            const std::vector<Standings>& cases) {
  if (!clause.relative()) return {};
  std::set<Id> judged;
  for (const Standings& standings : cases) {
    for (const Standing& standing : standings)
      judged.insert(standing.exhibit.hosts->begin(), standing.exhibit.hosts->end());
  }
  for (const auto& [name, values] : app.software) {
    if (name != lower(name) || values.size() < 2) continue;  // Variables often differ by node.
    for (const auto& [value, all] : values) {
      std::set<Id> own;
      std::ranges::set_intersection(all, judged, std::inserter(own, own.end()));
      if (own.empty() || own == judged) continue;
      return printable(fmt::format(
          "{} compares hosts, and only {} had the {} {}; run all with the same software", clause.id,
          hosts.list(own, 4), name, in_quotes(value)));
    }
  }
  return {};
}

std::vector<std::string> doubts_about_pass(const Campaign& campaign, const App& app,
                                           const Clause& clause,
                                           const std::vector<Standings>& cases) {
  const Hosts& hosts = campaign.hosts;
  std::string ahead;
  Judged judged;
  for (const Standings& standings : cases) {
    for (const Standing& standing : standings) judged.emplace_back(standing.exhibit);
    if (ahead.empty()) ahead = (clause.relative() ? far_ahead : too_good)(clause, standings);
  }
  std::vector<std::string> signs = {
      ahead,
      far_too_lax(clause, cases),
      clause.relative() ? split_by_load(clause, cases) : "",
      one_partner(hosts, clause, judged),
      cpus_beside_gpus(hosts, clause, judged),
      counts_not_added(clause, judged),
      note_as_demand(clause, app.schema, hosts, judged),
      clause.across == Across::cv ? split_by_series(clause, cases) : ""};
  std::ranges::move(doubts_about_labels(app, clause, judged), std::back_inserter(signs));
  std::ranges::move(gaps_in_coverage(hosts, app, clause, judged), std::back_inserter(signs));
  std::ranges::move(uplinks_spared(campaign, clause, judged), std::back_inserter(signs));
  return signs;
}

}  // namespace shakedown::signoff
