#include "acceptance/signoff/campaign/version_index.hpp"

#include <fmt/format.h>

#include <utility>

#include "acceptance/signoff/campaign/fabric.hpp"

namespace shakedown::signoff {

std::string flatten_figures(const Schema& schema, const Result& result,
                            std::vector<double>& figures) {
  figures.assign(schema.metrics.size() * statistic_names.size(), NAN);
  for (const auto& [name, stats] : result.metrics) {
    const Metric* metric = schema.metric(name);
    if (metric == nullptr) continue;
    if (stats.unit != metric->unit)
      return fmt::format("{} is in {}, and not in {}", name, in_quotes(stats.unit), metric->unit);
    if (stats.samples == 0) return name + " has no samples";
    const std::array<double, statistic_names.size()> own = {
        stats.median,           stats.mean, stats.best, stats.worst, stats.p95.value_or(NAN),
        stats.p99.value_or(NAN)};
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (own[i] <= 0) return fmt::format("{} {} is not above 0", statistic_names[i], name);
      figures[(metric - schema.metrics.data()) * own.size() + i] = own[i];
    }
  }
  return {};
}

void name_hosts(VersionIndex& index, const Identities& identities, const Names& spellings,
                const Addresses& addresses) {
  App& app = index.version.app;
  const auto rename = [&](Fields& fields, const char* key) {
    const Id host = identities.of_spelling[*spellings.find(fields.text(key))];
    fields.set(key, identities.hosts.names[host]);
    return host;
  };
  for (Subject& subject : app.subjects) {
    addresses.apply(subject.fields);
    for (const char* key : {"host", "peer"}) {
      if (subject.fields.has(key)) add_once(subject.hosts, rename(subject.fields, key));
    }
    subject.rail = rail_in(subject.fields);
    subject.identity = app.identities.id(subject_identity(app.schema, subject.fields));
  }
  for (Series& series : app.series) {
    for (Reading& reading : series.readings)
      reading.identity = app.subjects[reading.subject].identity;
  }
  for (auto& [text, device] : index.devices) {
    addresses.apply(device);
    const Id host = rename(device, "host");
    app.devices.emplace(host, device);
  }
  for (auto& [name, values] : app.software) {
    for (auto& [value, hosts] : values) {
      for (const Id spelling : std::exchange(hosts, {}))
        hosts.insert(identities.of_spelling[spelling]);
    }
  }
}

}  // namespace shakedown::signoff
