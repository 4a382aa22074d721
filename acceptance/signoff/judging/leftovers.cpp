#include "acceptance/signoff/judging/leftovers.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/judging/misses.hpp"
#include "acceptance/signoff/judging/votes.hpp"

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

std::optional<Exhibit> Leftovers::worst_like(const Clause& clause, const Exhibit& e,
                                             Archive& archive) {
  const Case axes = e.parameters->only(app_.schema.axis_names());
  const auto [entry, fresh] = worst_.try_emplace(
      join({axes.str(), kind_of(e), clause.metric, clause.stat, op_text(clause.op)}, " "));
  std::optional<Exhibit>& worst = entry->second;
  if (!fresh) return worst;
  std::vector<const Reading*> readings = archive.readings(axes, nullptr);
  std::erase_if(readings, [&](const Reading* reading) {
    return is_judged(*reading) || !campaign_.runs[reading->run].states_load;
  });
  for (const Exhibit& other : archive.exhibits(readings, clause)) {
    if (other.set_aside || !other.figure || kind_of(other) != kind_of(e)) continue;
    if (!worst || compare(*worst->figure, clause.op, *other.figure)) worst = other;
  }
  return worst;
}

std::string Leftovers::slower_than(const Clause& clause, const std::vector<Standing>& standings,
                                   Archive& archive) {
  if (clause.across == Across::cv || clause.is_aggregate()) return {};
  for (const Standing& standing : standings) {
    const std::optional<Exhibit> worst = worst_like(clause, standing.exhibit, archive);
    const double limit = limit_for(clause, standing);
    if (!worst || compare(*worst->figure, clause.op, limit)) continue;
    return fmt::format("{} leaves out a result at {} % of its limit, which no clause judges: {}",
                       clause.id, format_figure(100 * *worst->figure / limit),
                       describe_trail(campaign_.hosts, app_.schema, *worst));
  }
  return {};
}

}  // namespace shakedown::signoff
