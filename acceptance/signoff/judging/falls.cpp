#include "acceptance/signoff/judging/falls.hpp"

#include <fmt/format.h>

#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// Pairs and clients are launched again together, and among many, one is always out of line. So one
// launch counts only for most of a node's partners, over a fifth of all pairs, or most of the
// clients.
void drop_lone_dips(const Clause& clause, const Exhibits& evidence, Falls& falls) {
  using Company = std::map<std::optional<Id>, std::set<Id>>;  // a host's partners, or all clients
  const auto add = [](Company& company, const Exhibit& e) {
    const Id first = e.hosts->front(), second = e.hosts->back();
    if (first == second) company[std::nullopt].insert(first);
    if (first != second) company[first].insert(second);
    if (first != second) company[second].insert(first);
  };
  Company all, fallen;
  for (const Exhibit& e : evidence) add(all, e);
  for (const auto& [trail, fall] : falls) add(fallen, *fall.last);
  const auto most_fell = [&](std::optional<Id> group) {
    return fallen[group].size() >= 2 && 2 * fallen[group].size() > all[group].size();
  };
  const auto count_ends = [](const Company& company) {
    std::size_t ends = 0;
    for (const auto& [host, partners] : company) ends += partners.size();
    return ends;
  };
  const bool many_fell = count_ends(fallen) >= 4 && 5 * count_ends(fallen) > count_ends(all);
  std::erase_if(falls, [&](const auto& entry) {
    const Exhibit& e = *entry.second.last;
    if (entry.second.launches > 1 || is_of_one_node(e) || is_of_whole_run(clause, e)) return false;
    return is_client(e) ? !most_fell(std::nullopt)
                        : !many_fell && std::ranges::none_of(*e.hosts, most_fell);
  });
}

constexpr std::size_t fewest_lasting = 3;  // launches

std::optional<Fall> fall_at_end(const Clause& clause, const Launches& launches,
                                const Misses& misses, const std::map<Vote, double>& worst) {
  constexpr double least_sudden_fall = 1.5, least_lasting_fall = 1.1;
  const Exhibit& last = *launches.rbegin()->second;
  if (!run_of(last).states_load || !misses.contains(vote_of(last))) return std::nullopt;
  const auto figure_of = [&](const auto& launch) { return worst.at(vote_of(*launch.second)); };
  const double usual = median(each_of(launches, figure_of));
  const auto in_a_row = [&](double least_fall) -> std::size_t {
    const auto has_fallen = [&](const auto& launch) {
      const double share = figure_of(launch) / usual;
      return misses.contains(vote_of(*launch.second)) &&
             (clause.is_floor() ? 1 / share : share) >= least_fall;
    };
    return std::distance(launches.rbegin(),
                         std::find_if_not(launches.rbegin(), launches.rend(), has_fallen));
  };
  const std::size_t sagging = in_a_row(least_lasting_fall);
  const std::size_t fallen = sagging >= fewest_lasting ? sagging : in_a_row(least_sudden_fall);
  if (fallen == 0) return std::nullopt;
  return Fall{&last, fallen, 100 * worst.at(vote_of(last)) / usual,
              clause.duration_seconds > 0 && fallen >= fewest_lasting};
}

// After a pause the hardware is cold, so later launches make up for a soak's end only as a soak.
Launches up_to_last_soak(Launches launches, double duration_seconds) {
  for (;;) {
    const Stretches stretches = stretches_of(launches, duration_seconds);
    if (stretches.latest_seconds >= duration_seconds ||
        stretches.longest_seconds < duration_seconds)
      return launches;
    launches.erase(
        std::prev(launches.end(), static_cast<std::ptrdiff_t>(stretches.latest_launches)),
        launches.end());
  }
}

}  // namespace

Falls dips_in(const Clause& clause, const Exhibits& evidence, const Misses& misses) {
  if (clause.across == Across::worst || misses.empty()) return {};
  const std::map<Vote, double> worst = worst_figures(clause, evidence);
  Falls falls;
  for (const auto& [trail, launches] : launches_of(evidence)) {
    if (trail.client) continue;
    std::optional<Fall> fall = fall_at_end(clause, launches, misses, worst);
    if (clause.duration_seconds > 0) {
      const std::optional<Fall> warm =
          fall_at_end(clause, up_to_last_soak(launches, clause.duration_seconds), misses, worst);
      if (warm && warm->ends_soak) fall = warm;
    }
    if (fall) falls.emplace(trail, *fall);
  }
  return falls;
}

Falls falls_in(const Clause& clause, const Exhibits& evidence, const Misses& misses) {
  Falls falls = dips_in(clause, evidence, misses);
  if (!falls.empty()) drop_lone_dips(clause, evidence, falls);
  return falls;
}

std::string Fall::describe() const {
  return fmt::format("{} missed the limit in {} last {}, at {} % of its usual figure",
                     describe_subject(*last->subject), ends_soak ? "its soak's" : "its",
                     launches == 1 ? "launch" : counted(launches, "launch"),
                     format_figure(percent));
}

}  // namespace shakedown::signoff
