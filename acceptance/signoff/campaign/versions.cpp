#include "acceptance/signoff/campaign/versions.hpp"

#include <fmt/format.h>

#include <utility>

#include "acceptance/signoff/campaign/lineage.hpp"
#include "common/base/text.hpp"

namespace shakedown::signoff {
namespace {

void check_lineage(const Version& older, const Version& newer) {
  const std::string files = older.file + " and " + newer.file;
  const std::string conflict =
      within(files, [&] { return conflict_between(older.app.schema, newer.app.schema); });
  if (conflict.empty()) return;
  throw SharedError(fmt::format(
      "{} are from versions of {} in which a clause would mean two things: {}; judge them apart, "
      "or give the older to --baseline",
      files, older.app.schema.name, conflict));
}

std::vector<double> rearranged(const Reading& reading, const Schema& from, const Schema& to) {
  constexpr std::size_t stats = statistic_names.size();
  std::vector<double> figures(to.metrics.size() * stats, NAN);
  for (std::size_t i = 0; i < reading.slots; ++i) {
    const std::size_t at = to.metric(from.metrics[i / stats].name) - to.metrics.data();
    figures[at * stats + i % stats] = reading.recorded(i / stats, i % stats).value_or(NAN);
  }
  return figures;
}

// An older result lacks the newer observed and subject keys. It is counted with the newer results
// of its case and subject, provided that those agree on these keys.
class Successors {
 public:
  struct Place {
    Id series = 0, identity = 0;
    bool operator==(const Place&) const = default;
  };

  Successors(const App& newer, const Schema& older) {
    std::vector<Id> identity_of;
    identity_of.reserve(newer.subjects.size());
    for (const Subject& subject : newer.subjects) {
      identity_of.push_back(identities_.id(subject_identity(older, subject.fields)));
    }
    for (const Series& series : newer.series) {
      Case known;
      for (const auto& [key, value] : series.parameters) {
        if (contains(older.observed, key) || !contains(newer.schema.observed, key)) {
          known.set(key, value);
        }
      }
      const Id known_case = cases_.id(in_declared_order(known, newer.schema).str());
      for (const Reading& reading : series.readings) {
        if (reading.status != Status::verified) continue;
        const Place place{reading.series, reading.identity};
        std::optional<Place>& only =
            places_.try_emplace({known_case, identity_of[reading.subject]}, place).first->second;
        if (only != place) only.reset();
      }
    }
  }

  std::optional<Place> find(const std::string& older_case, const std::string& identity) const {
    const auto known_case = cases_.find(older_case), subject = identities_.find(identity);
    if (!known_case || !subject) return std::nullopt;
    const auto found = places_.find({*known_case, *subject});
    return found == places_.end() ? std::nullopt : found->second;
  }

 private:
  Names cases_, identities_;  // as the older version would write them
  std::map<std::pair<Id, Id>, std::optional<Place>> places_;
};

// A subject is counted once, whichever versions have named it.
void add_older_identities(App& app, const Schema& older) {
  for (const Subject& subject : app.subjects) {
    const Id then = app.identities.id(subject_identity(older, subject.fields));
    if (then != subject.identity) app.aliases[subject.identity].insert(then);
  }
}

void add_totals(App& app, const App& older) {
  app.runs += older.runs;
  app.devices.insert(older.devices.begin(), older.devices.end());
  for (const auto& [name, hosts_by_value] : older.software) {
    for (const auto& [value, hosts] : hosts_by_value) {
      app.software[name][value].insert(hosts.begin(), hosts.end());
    }
  }
  for (const Axis& was : older.schema.axes) {
    for (Axis& axis : app.schema.axes) {
      if (axis.name != was.name) continue;
      axis.min = std::min(axis.min, was.min);
      axis.max = std::max(axis.max, was.max);
    }
  }
}

void absorb(App& app, App older) {
  std::map<std::string, Id> series_of;
  for (Id id = 0; id < app.series.size(); ++id) {
    series_of.emplace(in_declared_order(app.series[id].parameters, app.schema).str(), id);
  }
  const Successors successors(app, older.schema);
  add_totals(app, older);
  add_older_identities(app, older.schema);
  app.older_schemas.push_back(older.schema);
  const auto first_subject = static_cast<Id>(app.subjects.size());
  for (Subject& subject : older.subjects) {
    subject.identity = app.identities.id(subject_identity(app.schema, subject.fields));
    app.subjects.push_back(std::move(subject));
  }
  for (Series& series : older.series) {
    const Case parameters = upgraded(series.parameters, older.schema, app.schema);
    const std::string text = parameters.str();
    const Id own = series_of.emplace(text, app.series.size()).first->second;
    if (own == app.series.size()) app.series.push_back({parameters});
    for (Reading& reading : std::exchange(series.readings, {})) {
      const auto successor = successors.find(text, older.identities[reading.identity]);
      reading.subject += first_subject;
      reading.stated_series = own;
      reading.series = successor ? successor->series : own;
      reading.identity = successor ? successor->identity : app.subjects[reading.subject].identity;
      reading.age = static_cast<std::uint16_t>(app.older_schemas.size());
      app.series[reading.series].add(reading, rearranged(reading, older.schema, app.schema));
    }
  }
}

}  // namespace

App merge_versions(std::vector<Version> versions) {
  std::stable_sort(versions.begin(), versions.end(), [](const Version& a, const Version& b) {
    return breadth(a.app.schema) > breadth(b.app.schema);
  });
  for (std::size_t i = 1; i < versions.size(); ++i) check_lineage(versions[i], versions[i - 1]);
  App app = std::move(versions[0].app);
  for (std::size_t i = 1; i < versions.size(); ++i) {
    within(versions[i].file, [&] { absorb(app, std::move(versions[i].app)); });
  }
  return app;
}

}  // namespace shakedown::signoff
