#include "acceptance/signoff/judging/soaks.hpp"

#include <fmt/format.h>

#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// Of the mean launch in each tenth of the duration, so that a burst of quick launches weighs no
// more than its time. Nothing for under three tenths.
std::optional<double> cv_over_time(const Launches& launches, double duration_seconds,
                                   const std::map<Vote, double>& figures) {
  const double start = run_of(*launches.begin()->second).started;
  std::map<double, std::vector<double>> tenths;
  for (const auto& [launch, e] : launches) {
    const double tenth = std::floor(10 * (run_of(*e).started - start) / duration_seconds);
    tenths[tenth].push_back(figures.at(vote_of(*e)));
  }
  if (tenths.size() < 3) return std::nullopt;
  const auto mean = [](const auto& own) { return figure_across(own.second, Across::mean, false); };
  return figure_across(each_of(tenths, mean), Across::cv, false);
}

std::string unsteady_over_time(const Schema& schema, const Clause& clause,
                               const Exhibits& evidence) {
  if (clause.across != Across::cv) return {};
  const std::map<Vote, double> figures =
      worst_figures(on_single_launches(clause, schema), evidence);
  for (const auto& [trail, launches] : launches_of(evidence)) {
    const std::optional<double> cv = cv_over_time(launches, clause.duration_seconds, figures);
    if (!cv || clause.met_by(*cv)) continue;
    return fmt::format("from one tenth of the duration to the next, {} has a cv of {} %; repair it",
                       describe_subject(*launches.begin()->second->subject), format_figure(*cv));
  }
  return {};
}

// In percent of its longest stretch. Dates are in whole seconds.
double share_under_load(const Launches& launches, const Stretches& stretches) {
  double seconds = 0;
  for (const auto& [launch, e] : launches) {
    if (!run_of(*e).states_end) return 100;
    seconds += run_of(*e).ended - run_of(*e).started + 1;
  }
  return 100 * seconds / stretches.longest_seconds;
}

}  // namespace

std::string debt_of_soak(const Hosts& hosts, const Schema& schema, const Clause& clause,
                         const Exhibits& evidence, const Misses& misses) {
  const double wanted = clause.duration_seconds;
  if (wanted <= 0) return {};
  for (const auto& [key, launches] : launches_of(evidence)) {
    const Stretches stretches = stretches_of(
        launches, wanted, [&](const Exhibit& e) { return !misses.contains(vote_of(e)); });
    if (stretches.held && !stretches.slumped) continue;
    const double seconds = stretches.longest_seconds;
    const Exhibit& last = *launches.rbegin()->second;
    // Quick launches at another time may outvote these, and would show nothing about lasting.
    if (seconds >= wanted) {
      return describe_subject(*last.subject) + " has not held the limit for that long; " +
             (stretches.slumped ? "repair it, and soak it again" : "soak it again");
    }
    const auto [unit, size] = wanted < 3600 ? std::pair("s", 1) : std::pair("h", 3600);
    return fmt::format(
        "it needs launches over {1:g} {0}, with no gap over {2:g} {0}, and has {3:.4g} {0} of {4}; "
        "keep it running{5}",
        unit, wanted / size, wanted / size / 10, seconds / size,
        describe_trail(hosts, schema, last), advice_on_spot_check(evidence, last, launches.size()));
  }
  return unsteady_over_time(schema, clause, evidence);
}

std::string doubt_about_soak(const Clause& clause, const Exhibits& evidence) {
  constexpr double least_percent = 2;
  if (clause.duration_seconds <= 0) return {};
  for (const auto& [trail, launches] : launches_of(evidence)) {
    const Stretches stretches = stretches_of(launches, clause.duration_seconds);
    const double percent = share_under_load(launches, stretches);
    if (stretches.restarts == 0 && percent >= least_percent) continue;
    return fmt::format(
        "in {}, the soak of {} {}", clause.id, describe_subject(*launches.begin()->second->subject),
        stretches.restarts > 0
            ? "broke off and began anew; check that it did not stall"
            : fmt::format("ran for only {} % of its time; launch it back to back, to keep it hot",
                          format_figure(percent)));
  }
  return {};
}

}  // namespace shakedown::signoff
