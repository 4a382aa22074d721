#include "acceptance/signoff/judging/coverage.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

std::set<Id> identities_of(const App& app, const std::vector<Figure>& figures) {
  std::set<Id> identities;
  for (const Figure& figure : figures) identities.insert(app.subjects[figure.subject].identity);
  return identities;
}

std::size_t count_distinct(const App& app, std::set<Id> identities) {
  for (const Id alias : app.aliases_of(identities)) identities.erase(alias);
  return identities.size();
}

std::string result_without_figure(const Evidence& e) {
  std::set<Id> measured = identities_of(e.app, e.figures);
  measured.merge(e.app.aliases_of(measured));
  for (const Reading* reading : e.readings) {
    if (reading->status == Status::wrong || reading->figure(e.measure.metric, e.measure.stat)) {
      continue;
    }
    std::string cause = "skipped: " + e.campaign.texts[reading->reason];
    if (reading->status == Status::verified) {
      // A version from before the metric leaves a debt, which a newer run on that subject pays.
      const bool too_old = e.app.schema_behind(*reading).metric(e.bound.clause.metric) == nullptr;
      if (too_old && measured.contains(reading->identity)) continue;
      cause = reading->figure(e.measure.metric, 0) ? "too few samples for " + e.bound.clause.stat
                                                   : "it has no " + e.bound.clause.metric;
    }
    return e.describe(reading->series, reading->subject) + ": " + cause;
  }
  return {};
}

std::string no_result(const Evidence& e) {
  std::string text = "no result for " + e.app.schema.display(e.wanted);
  bool open_link = contains(e.app.schema.observed, "link");
  for (const Term& term : e.bound.filters) {
    text += ' ' + term.key + op_text(term.op) + term.value;
    open_link = open_link && term.key != "link";
  }
  return text + (open_link ? " (an open link means inter-node)" : "");
}

}  // namespace

std::size_t Evidence::subjects() const { return count_distinct(app, identities_of(app, figures)); }

std::string Evidence::describe(Id series, Id subject) const {
  return app.schema.display(app.series[series].parameters) + ", " +
         describe_subject(app.subjects[subject].fields);
}

std::string missing_devices(const Campaign& campaign, const App& app,
                            const std::vector<Figure>& figures) {
  std::map<Id, std::set<Id>> devices;
  std::size_t most = 0;
  for (const Figure& figure : figures) {
    const Subject& subject = app.subjects[figure.subject];
    if (subject.hosts.size() != 1) continue;
    devices[subject.hosts[0]].insert(subject.identity);
  }
  for (const auto& [host, own] : devices) most = std::max(most, count_distinct(app, own));
  std::set<Id> fewer;
  for (const auto& [host, own] : devices) {
    if (count_distinct(app, own) < most) fewer.insert(host);
  }
  if (fewer.empty()) return {};
  return fmt::format("fewer than {} devices on {}", most, list_hosts(campaign, fewer, 4));
}

std::string find_gap(const Evidence& e) {
  const Clause& clause = e.bound.clause;
  if (std::string gap = result_without_figure(e); !gap.empty()) return gap;
  if (e.figures.empty()) return no_result(e);
  for (const Figure& figure : e.figures) {
    if (figure.launches.size() >= clause.launches) continue;
    return fmt::format("it needs {} launches, and has {} of {}", clause.launches,
                       figure.launches.size(), e.describe(figure.series, figure.subject));
  }
  const std::uint64_t needed =
      std::max<std::uint64_t>(clause.subjects, clause.relative() ? fewest_for_a_median : 1);
  if (e.subjects() >= needed) return {};
  const std::string devices = missing_devices(e.campaign, e.app, e.figures);
  return fmt::format("it needs {} subjects, and has {} at {}{}", needed, e.subjects(),
                     e.app.schema.display(e.wanted), devices.empty() ? "" : "; " + devices);
}

std::vector<Id> hosts_concerned(const BoundClause& bound, const Roster& roster) {
  std::vector<Id> hosts;
  for (Id host = 0; host < roster.names().size(); ++host) {
    const std::string& name = roster.own_name(host);
    std::map<std::string, bool> holds;
    for (const Term& term : bound.filters) {
      if (term.key != "host" && term.key != "peer") continue;
      // The contract spells names as the results do, which the roster may not.
      holds.try_emplace(term.key, true).first->second &=
          term_holds(term, name) ||
          glob_matches(without_domain(lower(term.value)), without_domain(lower(name)));
    }
    if (holds.empty() || holds["host"] || holds["peer"]) hosts.push_back(host);
  }
  return hosts;
}

void add_untested(const Evidence& e, const std::vector<Id>& expected, std::set<Id>& untested) {
  if (expected.empty()) return;
  std::vector<bool> tested(e.campaign.hosts.size());
  for (const Reading* reading : e.readings) {
    if (!reading->figure(e.measure.metric, e.measure.stat)) continue;
    for (const Id host : e.campaign.hosts_behind(e.app, *reading)) tested[host] = true;
  }
  for (const Id host : expected) {
    if (!tested[host]) untested.insert(host);
  }
}

std::set<Id> hosts_without_results(const Campaign& campaign, const Roster& roster) {
  std::set<Id> hosts;
  for (Id host = 0; host < roster.names().size(); ++host) hosts.insert(host);
  for (const auto& [name, app] : campaign.apps) {
    for (const Series& series : app.series) {
      for (const Reading& reading : series.readings) {
        if (reading.status != Status::verified) continue;
        for (const Id host : campaign.hosts_behind(app, reading)) hosts.erase(host);
      }
    }
  }
  return hosts;
}

std::string list_hosts(const Campaign& campaign, const std::set<Id>& hosts, std::size_t most) {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const Id host : hosts) names.push_back(campaign.hosts[host]);
  return first_few(names, most);
}

}  // namespace shakedown::signoff
