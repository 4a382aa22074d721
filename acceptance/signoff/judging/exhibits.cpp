#include "acceptance/signoff/judging/exhibits.hpp"

#include <fmt/ranges.h>

#include "acceptance/signoff/campaign/identity.hpp"
#include "acceptance/signoff/judging/loads.hpp"

namespace shakedown::signoff {
namespace {

// Of a pair of nodes, or of a node's cards.
bool is_reversed(const Subject& subject) {
  if (subject.hosts.size() == 2) return subject.hosts[0] > subject.hosts[1];
  if (!subject.fields.has("peer_device_id")) return false;
  const auto cards = devices_in(subject.fields, subject.hosts);
  return cards.size() == 2 && cards[0] > cards[1];
}

}  // namespace

Archive::Archive(const Campaign& campaign, const App& app) : campaign_(campaign), app_(app) {
  const std::vector<std::string> axes = app.schema.axis_names();
  for (Id id = 0; id < app.series.size(); ++id)
    series_by_axes_[app.series[id].parameters.only(axes).str()].push_back(id);
  for (const std::string& name : campaign.hosts.names) anonymous_.push_back(is_anonymous(name));
  Names sites;
  for (const Run& run : campaign.runs) {
    clusters_.push_back(sites.id("cluster " + run.cluster));
    host_sets_.push_back(
        sites.id(fmt::format("hosts {} of {}", fmt::join(run.hosts, " "), run.cluster)));
    loners_.push_back(sites.id(fmt::format("launch {}", run.launch)));
  }
}

std::vector<const Reading*> Archive::readings(const Case& wanted, const std::set<Id>* hosts) {
  std::vector<const Reading*> all;
  for (const Id id : series_by_axes_[wanted.str()]) {
    if (hosts == nullptr) {
      for (const Reading& reading : app_.series[id].readings) all.push_back(&reading);
      continue;
    }
    auto& index = by_host_[id];
    if (index.empty()) {
      for (const Reading& reading : app_.series[id].readings) {
        for (const Id host : campaign_.hosts_behind(app_, reading)) index.emplace(host, &reading);
      }
    }
    std::set<const Reading*> found;
    for (const Id host : *hosts) {
      const auto [first, last] = index.equal_range(host);
      for (auto entry = first; entry != last; ++entry) found.insert(entry->second);
    }
    all.insert(all.end(), found.begin(), found.end());
  }
  return all;
}

std::vector<Exhibit> Archive::exhibits(const std::vector<const Reading*>& readings,
                                       const Clause& clause) const {
  const Measure measure = measure_of(app_.schema, clause.metric, clause.stat);
  const bool aggregate = clause.is_aggregate();
  std::vector<Exhibit> all;
  all.reserve(readings.size());
  for (const Reading* reading : readings) {
    const Subject& subject = app_.subjects[reading->subject];
    const std::vector<Id>& hosts = campaign_.hosts_behind(app_, *reading);
    const Remark& remark = campaign_.remarks[reading->remark];
    // Each launch on "localhost" may be of another node. Their differing is what cv asks about.
    const bool alone = clause.across != Across::cv && !hosts.empty() && anonymous_[hosts[0]];
    const Id site = (alone                   ? loners_
                     : subject.hosts.empty() ? host_sets_
                                             : clusters_)[reading->run];
    const auto aliases = app_.aliases.find(reading->identity);
    all.push_back(
        {.run = &campaign_.runs[reading->run],
         .parameters = &app_.series[reading->stated_series].parameters,
         .subject = &subject.fields,
         .hosts = &hosts,
         .status = reading->set_aside ? Status::verified : reading->status,
         .reason = &remark.reason,
         .labels = &remark.labels,
         .figure = reading->recorded(measure.metric, measure.stat),
         .samples = reading->figure(measure.metric, 0) ? reading->samples : 0,
         .series = reading->series,
         .identity = reading->identity,
         .route =
             std::uint64_t{reading->identity} << 32 | site << 1 | (is_reversed(subject) ? 1 : 0),
         .aliases = aliases != app_.aliases.end() ? &aliases->second : nullptr,
         .set_aside = reading->set_aside || (aggregate && campaign_.runs[reading->run].outdated)});
  }
  number_loads(all, clause);
  return all;
}

}  // namespace shakedown::signoff
