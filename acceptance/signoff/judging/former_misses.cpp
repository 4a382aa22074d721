#include "acceptance/signoff/judging/former_misses.hpp"

#include <fmt/format.h>

#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

bool is_of_whole_run(const Clause& clause, const Exhibit& e) {
  return clause.is_aggregate() || !e.subject->has("host");
}

}  // namespace

std::string masked_client(const Clause& clause, const Exhibits& evidence,
                          const Exhibits& set_aside) {
  constexpr double most_growth = 1.25;
  if (!clause.relative()) return {};
  Exhibits clients = set_aside;
  std::erase_if(clients, [](const Exhibit& e) { return !e.figure || !is_client(e); });
  if (clients.empty()) return {};
  Exhibits all = evidence;  // The other clients' figures may stand.
  all.insert(all.end(), clients.begin(), clients.end());
  const Misses misses = misses_in(clause, all);
  std::map<Id, std::size_t> smallest;  // of each host's runs
  for (const Exhibit& e : evidence) {
    std::size_t& hosts = smallest.try_emplace(e.hosts->front(), SIZE_MAX).first->second;
    hosts = std::min(hosts, e.run->hosts.size());
  }
  for (const auto& [trail, launches] : launches_of(clients)) {
    const Exhibit& e = *launches.begin()->second;
    const auto now = smallest.find(e.hosts->front());
    if (2 * count_misses(trail, launches, misses) < launches.size() || now == smallest.end() ||
        static_cast<double>(now->second) <= most_growth * static_cast<double>(e.run->hosts.size()))
      continue;
    return fmt::format(
        "{} missed the limit among {} before a repair, and more may hold all to its speed; run on "
        "as many again",
        describe_subject(*e.subject), counted(e.run->hosts.size(), "client"));
  }
  return {};
}

Retests unconvincing_retests(const Clause& clause, const Exhibits& evidence, Exhibits set_aside) {
  constexpr std::size_t most_owed = 3;
  std::erase_if(set_aside,
                [&](const Exhibit& e) { return !e.figure || !is_of_whole_run(clause, e); });
  const Misses misses = misses_in(clause, set_aside);
  if (misses.empty()) return {};
  // An aggregate's pairs may be others now.
  const auto figure_of = [&](const Trail& trail) {
    return clause.is_aggregate() ? 0 : trail.identity;
  };
  std::map<Id, std::size_t> owed;
  for (const auto& [trail, launches] : launches_of(set_aside)) {
    std::size_t& most = owed[figure_of(trail)];
    most = std::clamp(count_misses(trail, launches, misses), most, most_owed);
  }
  Retests retests;
  for (const auto& [trail, launches] : launches_of(evidence)) {
    const std::size_t wanted = owed[figure_of(trail)];
    if (!trail.client && launches.size() < wanted) retests[trail] = wanted - launches.size();
  }
  return retests;
}

std::string miss_before_repair(const Clause& clause, Exhibits set_aside) {
  std::erase_if(set_aside, [](const Exhibit& e) { return !e.figure; });
  const Misses misses = misses_in(clause, set_aside);
  if (misses.empty()) return {};
  for (const auto& [trail, launches] : launches_of(set_aside)) {
    const std::size_t missed = count_misses(trail, launches, misses);
    const bool of_all = is_of_whole_run(clause, *launches.begin()->second);
    if (missed == 0 || (missed == launches.size() && !of_all)) continue;
    return fmt::format(
        "in {}, {} missed the limit in {} of {} before a repair; check that this very fault was "
        "mended",
        clause.id,
        clause.is_aggregate() ? "the aggregate"
                              : describe_subject(*launches.begin()->second->subject),
        missed, counted(launches.size(), "launch"));
  }
  return {};
}

}  // namespace shakedown::signoff
