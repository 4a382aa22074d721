#include "acceptance/signoff/judging/hardware.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/fabric.hpp"
#include "acceptance/signoff/judging/mounts.hpp"
#include "acceptance/signoff/judging/threads.hpp"

namespace shakedown::signoff {
namespace {

constexpr std::size_t most_names = 4;  // in each list

// "4 ranks", or "1 to 4 ranks"
std::string span_of(const std::set<std::uint64_t>& counts, std::string_view noun) {
  const std::string most = counted(*counts.rbegin(), noun);
  return counts.size() == 1 ? most : fmt::format("{} to {}", *counts.begin(), most);
}

std::string listed(const std::set<std::string>& names) {
  return first_few({names.begin(), names.end()}, most_names);
}

class Inventory {
 public:
  void add(const Exhibit& e) {
    const Run& run = run_of(e);
    hosts_.insert(e.hosts->begin(), e.hosts->end());
    for (const Slot& slot : devices_in(*e.subject, *e.hosts))
      devices_[e.subject->has("device") ? e.subject->text("device") : "GPU"].insert(slot);
    if (e.subject->has("peer")) add_pair(e);
    if (!run.filesystem.empty())
      mounts_.insert((is_local(run.filesystem) ? "local " : "") + describe_mount(run));
    if (run.ranks_per_node > 0) ranks_.insert(run.ranks_per_node);
    if (e.subject->has("peer") || e.subject->has("path")) run_sizes_.insert(run.hosts.size());
    if (threads_of(e) > 0) threads_.insert(threads_of(e));
  }

  std::string describe() const {
    if (hosts_.empty()) return {};
    std::vector<std::string> parts = {counted(hosts_.size(), "host")}, models, load;
    if (!leaves_.empty()) parts[0] += " on " + counted(leaves_.size(), "switch");
    if (!pairs_.empty()) parts[0] += ", in " + counted(pairs_.size(), "pair");
    for (const auto& [model, slots] : devices_)
      models.push_back(fmt::format("{} x {}", slots.size(), model));
    if (!ranks_.empty()) load.push_back(span_of(ranks_, "rank") + " on a node");
    if (!threads_.empty()) load.push_back(span_of(threads_, "thread"));
    if (!run_sizes_.empty() && hosts_.size() > 1)
      load.push_back(span_of(run_sizes_, "host") + " in a run");
    parts.insert(parts.end(), {first_few(models, most_names), listed(mounts_),
                               nics_.empty() ? "" : "through " + listed(nics_), join(load, ", ")});
    std::erase(parts, "");
    return printable(join(parts, "; "));
  }

 private:
  void add_pair(const Exhibit& e) {
    if (e.hosts->size() == 2) pairs_.insert(std::minmax(e.hosts->front(), e.hosts->back()));
    for (const char* key : {"switch", "peer_switch"}) {
      if (e.subject->has(key)) leaves_.insert(e.subject->text(key));
    }
    for (const Id host : *e.hosts) {
      const auto names = run_of(e).nics.find({host, rail_in(*e.subject)});
      if (names != run_of(e).nics.end()) nics_.insert(names->second.begin(), names->second.end());
    }
  }

  std::set<Id> hosts_;
  std::set<std::pair<Id, Id>> pairs_;
  std::map<std::string, std::set<Slot>> devices_;  // by model
  std::set<std::string> leaves_, mounts_, nics_;
  std::set<std::uint64_t> ranks_, threads_, run_sizes_;
};

}  // namespace

std::string describe_hardware(const std::vector<std::vector<Standing>>& cases) {
  Inventory inventory;
  for (const std::vector<Standing>& standings : cases) {
    for (const Standing& standing : standings) inventory.add(standing.exhibit);
  }
  return inventory.describe();
}

}  // namespace shakedown::signoff
