#include "acceptance/signoff/judging/leftovers.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/judging/misses.hpp"
#include "acceptance/signoff/judging/votes.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// Nobody expects a GPU's figure of a CPU, or the network's of shared memory.
std::string kind_of(const Exhibit& e) {
  return e.parameters->only({"link"}).str() + (is_cpu(e) ? " on a CPU" : "");
}

}  // namespace

Leftovers::Leftovers(const Campaign& campaign, const App& app) : campaign_(campaign), app_(app) {
  for (const Series& series : app.series) judged_.emplace_back(series.readings.size());
}

std::vector<bool>::reference Leftovers::is_judged(const Reading& reading) {
  return judged_[reading.series][&reading - app_.series[reading.series].readings.data()];
}

void Leftovers::mark_judged(const Exhibits& evidence) {
  auto next = evidence.begin();  // The ruling keeps their order.
  for (const Reading* reading : at_hand_) {
    if (next == evidence.end()) return;
    if (next->run != &campaign_.runs[reading->run] || next->series != reading->series ||
        next->subject != &app_.subjects[reading->subject].fields)
      continue;
    is_judged(*reading) = true;
    ++next;
  }
}

const Leftovers::Worst& Leftovers::worst_like(const Clause& clause, const Exhibit& e,
                                              Archive& archive) {
  const Case axes = e.parameters->only(app_.schema.axis_names());
  const auto [entry, fresh] = worst_.try_emplace(
      join({axes.str(), kind_of(e), clause.metric, clause.stat, op_text(clause.op)}, " "));
  Worst& worst = entry->second;
  if (!fresh) return worst;
  std::vector<const Reading*> readings = archive.readings(axes, nullptr);
  std::unordered_map<Id, Id> last_launches;  // that stand, by host
  for (const Reading* reading : readings) {
    if (reading->status != Status::verified) continue;
    for (const Id host : app_.subjects[reading->subject].hosts)
      last_launches[host] = std::max(last_launches[host], reading->launch);
  }
  // The repair of one end of a pair does not clear the other.
  const auto is_last_word = [&](const Exhibit& own) {
    return own.subject->has("peer") && std::ranges::any_of(*own.hosts, [&](Id host) {
             return last_launches.contains(host) && last_launches.at(host) < own.run->launch;
           });
  };
  std::erase_if(readings, [&](const Reading* reading) {
    return is_judged(*reading) || !campaign_.runs[reading->run].states_load;
  });
  std::map<std::pair<Id, std::uint64_t>, Exhibits> alike;  // by series and load
  for (const Exhibit& other : archive.exhibits(readings, clause)) {
    if ((other.set_aside && !is_last_word(other)) || !other.figure || kind_of(other) != kind_of(e))
      continue;
    if (!worst.of_all || compare(*worst.of_all->figure, clause.op, *other.figure))
      worst.of_all = other;
    alike[{other.series, other.load}].push_back(other);
  }
  for (const auto& [key, own] : alike) {
    const std::optional<Share> last = last_among(clause, own);
    if (last &&
        (!worst.among_peers || compare(worst.among_peers->percent, clause.op, last->percent)))
      worst.among_peers = last;
  }
  return worst;
}

std::string Leftovers::slower_than(const Clause& clause, const std::vector<Standing>& standings,
                                   Archive& archive) {
  if (clause.across == Across::cv || clause.is_aggregate()) return {};
  const auto sign = [&](double share, const char* of, const Exhibit& e) {
    return fmt::format("{} leaves out a result at {} % of its {}, which no clause judges: {}",
                       clause.id, format_figure(share), of,
                       describe_trail(campaign_.hosts, app_.schema, e));
  };
  for (const Standing& standing : standings) {
    const auto& [of_all, among_peers] = worst_like(clause, standing.exhibit, archive);
    const double limit = limit_for(clause, standing);
    if (of_all && !compare(*of_all->figure, clause.op, limit))
      return sign(100 * *of_all->figure / limit, "limit", *of_all);
    if (clause.relative() && among_peers && !clause.met_by(among_peers->percent))
      return sign(among_peers->percent, "peers", among_peers->subject);
  }
  return {};
}

std::string Leftovers::narrow_link() const {
  for (std::size_t series = 0; series < app_.series.size(); ++series) {
    const std::vector<Reading>& readings = app_.series[series].readings;
    for (std::size_t i = 0; i < readings.size(); ++i) {
      const Reading& reading = readings[i];
      if (judged_[series][i] || reading.set_aside ||
          !contains(campaign_.remarks[reading.remark].labels, "narrow-link"))
        continue;
      return fmt::format("{} is labelled narrow-link in {}, which no clause judges; check its slot",
                         describe_subject(app_.subjects[reading.subject].fields),
                         campaign_.runs[reading.run].file);
    }
  }
  return {};
}

}  // namespace shakedown::signoff
