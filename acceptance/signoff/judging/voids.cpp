#include "acceptance/signoff/judging/voids.hpp"

#include <fmt/format.h>

#include "common/results/table.hpp"

namespace shakedown::signoff {

std::string forbidden_label(const Clause& clause, const Exhibit& exhibit) {
  for (const std::string& label : *exhibit.labels) {
    if (contains(clause.forbid, label.substr(0, label.find('=')))) return label;
  }
  return {};
}

void Voids::note(const Exhibits& exhibits) {
  voided_.clear();
  std::ranges::copy_if(exhibits, std::back_inserter(voided_), [&](const Exhibit& e) {
    return !e.set_aside && e.figure && !forbidden_label(clause_, e).empty();
  });
  for (const Exhibit& e : exhibits) {
    if (!e.set_aside && (last_ == nullptr || last_->launch < e.run->launch)) last_ = &run_of(e);
  }
}

std::string Voids::origin() const {
  if (last_ == nullptr) return {};
  for (const auto& [label, hosts] : last_->off_disk) {
    if (!contains(clause_.allow, label))
      return fmt::format("the label {} is due to {}", label, hosts.text());
  }
  return {};
}

// A miss between sound launches is a fault that comes and goes, which forbid must not hide. Other
// labels tell of the launch.
std::string Voids::debt_in(const Exhibits& evidence) {
  constexpr std::array of_hardware = {"narrow-link", "one-nic", "timers-disagree"};
  if (voided_.empty()) return {};
  std::map<std::pair<Id, std::uint64_t>, const Exhibit*> first;
  for (const Exhibit& e : evidence) {
    const Exhibit*& known = first[{e.series, e.route}];
    if (known == nullptr || e.run->launch < known->run->launch) known = &e;
  }
  for (const Exhibit& e : voided_) {
    const auto sound = first.find({e.series, e.route});
    if (sound == first.end()) continue;
    const std::string subject = describe_subject(*e.subject), label = forbidden_label(clause_, e);
    const double figure = clause_.relative() ? 100 * *e.figure / *sound->second->figure : *e.figure;
    const bool missed = clause_.across == Across::cv || !clause_.met_by(figure);
    if (missed && contains(of_hardware, label) && sound->second->run->launch < e.run->launch) {
      return fmt::format(
          "{} was sound, and then slow and labelled {}; repair it, or if the launch was at fault, "
          "move {} away",
          subject, label, run_of(e).file);
    }
    sign_ = fmt::format("in {}, {} was labelled {} in an earlier launch; check that it was mended",
                        clause_.id, subject, label);
  }
  return {};
}

}  // namespace shakedown::signoff
