#include "acceptance/signoff/judging/baseline.hpp"

#include <fmt/core.h>

#include "acceptance/signoff/campaign/figures.hpp"
#include "common/base/text.hpp"

namespace shakedown::signoff {
namespace {

struct Side {
  const App& app;
  Id series;
};

// An axis that is newer than the baseline defaults to what the baseline did.
std::string key_in_baseline(const Schema& before, const Schema& after, const Case& parameters) {
  Case kept;
  for (const auto& [key, value] : parameters) {
    const Axis* axis = after.axis(key);
    const bool implied = axis != nullptr && before.axis(key) == nullptr &&
                         !axis->defaults.empty() &&
                         parse_axis_values(*axis, axis->defaults) == std::vector{value};
    if (!implied) kept.set(key, value);
  }
  return kept.str();
}

// A few launches can agree by chance, so no subject's spread counts as less than the typical one.
void compare_subjects(Side before, const std::vector<Figure>& old_figures, Side after,
                      const std::vector<Figure>& new_figures, const Change& whole, bool whole_moved,
                      std::vector<Change>& changes) {
  std::map<Id, const Figure*> earlier;
  for (const Figure& figure : old_figures) {
    const Id identity = before.app.subjects[figure.subject].identity;
    if (const auto same = after.app.identities.find(before.app.identities[identity])) {
      earlier[*same] = &figure;
    }
  }
  for (const Figure& figure : new_figures) {
    const auto old = earlier.find(after.app.subjects[figure.subject].identity);
    if (old == earlier.end()) continue;
    Change change = whole;
    change.subject = figure.subject;
    change.before = old->second->value;
    change.after = figure.value;
    change.spread = std::max({whole.spread, figure.between_launches().value_or(0),
                              old->second->between_launches().value_or(0)});
    const bool with_the_rest =
        whole_moved && std::abs(change.percent() - whole.percent()) <= change.spread;
    if (std::abs(change.percent()) > change.spread && !with_the_rest) changes.push_back(change);
  }
}

// Latency, bandwidth and message rate are one measurement told three ways.
void drop_repeats(std::vector<Change>& changes) {
  std::map<std::optional<Id>, std::vector<double>> told;
  std::vector<Change> kept;
  for (const Change& change : changes) {
    std::vector<double>& slowdowns = told[change.subject];
    const auto alike = [&](double other) { return std::abs(change.slowdown() / other - 1) < 0.01; };
    if (std::none_of(slowdowns.begin(), slowdowns.end(), alike)) kept.push_back(change);
    slowdowns.push_back(change.slowdown());
  }
  changes = std::move(kept);
}

void compare_case(Side before, Side after, Comparison& comparison) {
  std::vector<Change> changes;
  bool has_spread = false;
  for (const Metric& metric : after.app.schema.metrics) {
    if (before.app.schema.metric(metric.name) == nullptr) continue;
    const Measure old_measure = measure_of(before.app.schema, metric.name, "median");
    const Measure new_measure = measure_of(after.app.schema, metric.name, "median");
    const auto old_figures = figures_of(before.app.series[before.series], old_measure);
    const auto new_figures = figures_of(after.app.series[after.series], new_measure);
    if (old_figures.empty() || new_figures.empty()) continue;
    const Fleet was = fleet_of(old_figures, old_measure), now = fleet_of(new_figures, new_measure);
    const auto spread = std::max(was.spread.between_launches, now.spread.between_launches);
    if (!spread) continue;
    has_spread = true;
    const Change whole{&after.app, after.series, &metric, {}, was.median, now.median, *spread};
    const bool moved = std::abs(whole.percent()) > *spread;
    if (moved) changes.push_back(whole);
    compare_subjects(before, old_figures, after, new_figures, whole, moved, changes);
  }
  drop_repeats(changes);
  comparison.changes.insert(comparison.changes.end(), changes.begin(), changes.end());
  ++(has_spread ? comparison.compared : comparison.without_spread);
}

bool was_measured(const Series& series) {
  return std::any_of(series.readings.begin(), series.readings.end(),
                     [](const Reading& reading) { return reading.status == Status::verified; });
}

std::size_t cases_measured(const Campaign& campaign) {
  std::size_t cases = 0;
  for (const auto& [name, app] : campaign.apps) {
    cases += std::count_if(app.series.begin(), app.series.end(), was_measured);
  }
  return cases;
}

void compare_software(const App& before, const App& after, Comparison& comparison) {
  std::map<std::string, std::array<std::vector<std::string>, 2>> values;
  for (const App* app : {&before, &after}) {
    for (const auto& [name, hosts_by_value] : app->software) {
      for (const auto& entry : hosts_by_value) values[name][app == &after].push_back(entry.first);
    }
  }
  const auto text = [](const auto& list) { return list.empty() ? "none" : first_few(list, 2); };
  for (const auto& [name, sides] : values) {
    if (sides[0] == sides[1]) continue;
    comparison.software.push_back(fmt::format("{} {}: was {}; now {}", after.schema.name, name,
                                              text(sides[0]), text(sides[1])));
  }
}

}  // namespace

Comparison compare_campaigns(const Campaign& before, const Campaign& after) {
  Comparison comparison;
  for (const auto& [name, app] : after.apps) {
    const auto found = before.apps.find(name);
    if (found == before.apps.end()) continue;
    const App& old = found->second;
    std::map<std::string, Id> old_series;
    for (Id i = 0; i < old.series.size(); ++i) {
      if (was_measured(old.series[i])) old_series[old.series[i].parameters.str()] = i;
    }
    for (Id i = 0; i < app.series.size(); ++i) {
      const auto same =
          old_series.find(key_in_baseline(old.schema, app.schema, app.series[i].parameters));
      if (same == old_series.end() || !was_measured(app.series[i])) continue;
      compare_case({old, same->second}, {app, i}, comparison);
    }
    compare_software(old, app, comparison);
  }
  comparison.added = cases_measured(after) - comparison.compared - comparison.without_spread;
  comparison.dropped = cases_measured(before) - comparison.compared - comparison.without_spread;

  const std::set<Id> ran = after.hosts_that_ran();
  for (const Id host : before.hosts_that_ran()) {
    const std::optional<Id> same = after.hosts.find(before.hosts[host]);
    if (!same || !ran.contains(*same)) comparison.lost_hosts.push_back(before.hosts[host]);
  }
  std::stable_sort(comparison.changes.begin(), comparison.changes.end(),
                   [](const Change& a, const Change& b) { return a.slowdown() > b.slowdown(); });
  // One slow node changes all its pairs, and must not crowd out another case's news.
  std::set<std::pair<const App*, Id>> seen;
  std::vector<Change> leading, rest;
  for (const Change& change : comparison.changes) {
    (seen.emplace(change.app, change.series).second ? leading : rest).push_back(change);
  }
  comparison.changes = std::move(leading);
  comparison.changes.insert(comparison.changes.end(), rest.begin(), rest.end());
  return comparison;
}

}  // namespace shakedown::signoff
