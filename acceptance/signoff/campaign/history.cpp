#include "acceptance/signoff/campaign/history.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace shakedown::signoff {
namespace {

std::string real_path(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreadable);
}

}  // namespace

History::History(Journal journal, RepairFile file, const Roster& roster)
    : journal_(std::move(journal)),
      repairs_(std::move(file.repairs)),
      commented_out_(std::move(file.commented_out)) {
  for (std::size_t host = 0; host < roster.names().size(); ++host) {
    if (roster.own_name(host) != roster.names()[host])
      own_names_[lower(roster.names()[host])] = roster.own_name(host);
  }
  std::ranges::stable_sort(repairs_, {}, &Repair::seconds);
  for (std::size_t i = 0; i < repairs_.size(); ++i) {
    for (const std::string& node : repairs_[i].nodes) repairs_of_.emplace(add_node(node), i);
  }
  for (const Loss& loss : journal_.losses) add_node(loss.node);
  for (std::size_t i = 0; i < journal_.steps.size(); ++i)
    steps_by_folder_[real_path(journal_.steps[i].folder)] = i;
}

std::string History::own_name(const std::string& node) const {
  const auto found = own_names_.find(lower(node));
  return found == own_names_.end() ? node : found->second;
}

Id History::add_node(const std::string& node) {
  const Id id = nodes_.find(own_name(node)).value_or(nodes_.names.size());
  nodes_.add(own_name(node), id);
  return id;
}

const Step* History::step_of(const std::string& file) const {
  if (steps_by_folder_.empty()) return nullptr;
  const auto found =
      steps_by_folder_.find(real_path(std::filesystem::absolute(file).parent_path()));
  return found == steps_by_folder_.end() ? nullptr : &journal_.steps[found->second];
}

std::optional<std::size_t> History::repair_after(const std::string& host, double seconds) const {
  const std::optional<Id> id = repairs_.empty() ? std::nullopt : nodes_.find(host);
  if (!id) return std::nullopt;
  const auto [first, last] = repairs_of_.equal_range(*id);
  for (auto entry = first; entry != last; ++entry) {
    if (repairs_[entry->second].seconds >= seconds) return entry->second;
  }
  return std::nullopt;
}

std::optional<std::size_t> History::first_repair(const std::vector<std::string>& hosts,
                                                 double seconds) const {
  std::optional<std::size_t> first;
  for (const std::string& host : hosts) {
    const std::optional<std::size_t> repair = repair_after(host, seconds);
    if (repair && *repair < first.value_or(SIZE_MAX)) first = repair;
  }
  return first;
}

// The reason names the writer and the reader. The repair of any other client mends nothing, but
// listing them all stands for one of the servers.
std::optional<std::size_t> History::repair_of_wrong_run(const std::vector<std::string>& hosts,
                                                        double seconds,
                                                        const std::string& reason) const {
  const std::vector<std::string> words = hostlist_words(reason);
  std::vector<std::string> named = hosts;
  std::erase_if(named, [&](const std::string& host) { return !contains(words, host); });
  const auto is_repaired = [&](const auto& host) {
    return repair_after(host, seconds).has_value();
  };
  return first_repair(named.empty() || std::ranges::all_of(hosts, is_repaired) ? hosts : named,
                      seconds);
}

std::optional<std::size_t> History::repair_awaited(double seconds) const {
  for (const Loss& loss : journal_.losses) {
    const std::optional<std::size_t> repair = repair_after(own_name(loss.node), loss.seconds);
    if (repair && loss.seconds <= seconds && seconds <= repairs_[*repair].seconds) return repair;
  }
  return std::nullopt;
}

std::vector<Loss> History::open_losses() const {
  std::map<std::string, Loss> latest;
  for (const Loss& loss : journal_.losses) {
    if (!repair_after(own_name(loss.node), loss.seconds)) latest[loss.node] = loss;
  }
  std::vector<Loss> open;
  open.reserve(latest.size());
  for (const auto& [node, loss] : latest) open.push_back(loss);
  return open;
}

// A node may freeze before its task starts, or between samples.
std::vector<std::string> History::stalls() const {
  std::map<std::vector<std::string>, std::vector<const Step*>> alike;
  for (const Step& step : journal_.steps) {
    const auto is_repaired = [&](const auto& node) {
      return was_repaired(own_name(node), step.began);
    };
    if (step.ended && std::ranges::none_of(step.nodes, is_repaired))
      alike[{step.io_dir, join(step.nodes, ","), join(step.clauses, "\t")}].push_back(&step);
  }
  const auto seconds = [](const Step* step) { return step->ended.value_or(0) - step->began; };
  std::vector<std::string> stalls;
  for (auto& [kind, steps] : alike) {
    std::ranges::sort(steps, {}, seconds);
    const double usual = seconds(steps[(steps.size() - 1) / 2]);
    if (!looks_stalled(seconds(steps.back()), usual)) continue;
    stalls.push_back(fmt::format("{} may have stalled: it took {} s, and others like it {} s",
                                 steps.back()->folder, seconds(steps.back()), usual));
  }
  return stalls;
}

std::vector<std::string> History::upsets() const {
  std::vector<std::string> upsets = likely_hangs(journal_);
  std::ranges::move(stalls(), std::back_inserter(upsets));
  upsets.insert(upsets.end(), journal_.outages.begin(), journal_.outages.end());
  for (const auto& [node, what, seconds] : journal_.incidents) {
    if (!repair_after(own_name(node), seconds)) add_once(upsets, fmt::format("{} {}", node, what));
  }
  return upsets;
}

bool History::excuses(const Step* step, const std::vector<std::string>& hosts, double began,
                      const std::string& error) const {
  if (hosts.size() == 1 && repair_after(hosts[0], began)) return true;
  if (step == nullptr || !step->cut) return false;
  if (step->cut->nodes.empty())
    return error.empty() || error.find("stopped by SIG") != std::string::npos;
  return std::ranges::any_of(step->cut->nodes, [&](const std::string& node) {
    const std::optional<Id> lost = nodes_.find(own_name(node));
    return lost && std::ranges::any_of(
                       hosts, [&](const std::string& host) { return nodes_.find(host) == lost; });
  });
}

}  // namespace shakedown::signoff
