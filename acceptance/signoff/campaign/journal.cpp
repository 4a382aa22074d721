#include "acceptance/signoff/campaign/journal.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "acceptance/signoff/campaign/records.hpp"
#include "common/contract/hosts.hpp"
#include "common/run/host.hpp"

namespace shakedown::signoff {
namespace {

namespace fs = std::filesystem;
using Cells = std::vector<std::string>;

constexpr std::size_t most_journal_bytes = 500'000'000;

class JournalReader {
 public:
  JournalReader(fs::path folder, Journal& journal)
      : folder_(std::move(folder)), journal_(journal) {}

  void add(const Cells& cells) {
    const std::optional<double> seconds = seconds_of(cells[0]);
    if (!seconds || cells.size() < 4) throw SharedError("it is not an entry");
    const std::string &event = cells[1], &name = cells[2];
    if (event == "lost" && is_host_name(name)) {
      journal_.losses.push_back({name, cells[3], *seconds});
      checked_.erase(name);
      faults_.erase(name);
    } else if (event == "checked") {
      check(expand_hostlist(cells[3]), cells.size() > 4 ? cells[4] : "", cells[0]);
    } else if (event == "began" && cells.size() > 4) {
      for (const std::string& node : std::exchange(checked_, {}))
        faults_[node] = "no check has followed the last step";
      positions_[name] = journal_.steps.size();
      journal_.steps.push_back({(folder_ / name).string(), cells[3], expand_hostlist(cells[4]),
                                Cells(cells.begin() + 5, cells.end()), *seconds});
    } else if (event == "ended") {
      step(name).ended = true;
    } else if (event == "cut") {
      step(name).cut = Cut{*seconds, expand_hostlist(cells.size() > 4 ? cells[4] : ""), cells[3]};
    } else {
      throw SharedError("it is not an entry that this version knows");
    }
  }

  void finish() {
    std::map<std::string, Cells> nodes;  // by fault
    for (const auto& [node, fault] : faults_) nodes[fault].push_back(node);
    for (const auto& [fault, names] : nodes) {
      journal_.unchecked.push_back(
          fmt::format("{}; submit the job again on {}", fault, first_few(names, 4)));
    }
    std::ranges::copy_if(outages_, std::back_inserter(journal_.outages),
                         [&](const std::string& fault) { return !nodes.contains(fault); });
  }

 private:
  // A node may die while no step needs it, so the last word on each must be a check's.
  void check(const Cells& nodes, const std::string& fault, const std::string& time) {
    if (fault.empty()) {
      checked_.insert(nodes.begin(), nodes.end());
      for (const std::string& node : nodes) faults_.erase(node);
      return;
    }
    outages_.push_back(fmt::format("at the check of {}, {}", time, fault));
    for (const std::string& node : nodes) {
      checked_.erase(node);
      faults_[node] = outages_.back();
    }
  }

  Step& step(const std::string& name) {
    const auto found = positions_.find(name);
    if (found == positions_.end()) throw SharedError(in_quotes(name) + " never began");
    return journal_.steps[found->second];
  }

  fs::path folder_;
  Journal& journal_;
  std::map<std::string, std::size_t> positions_;
  std::set<std::string> checked_;              // since the last step began
  std::map<std::string, std::string> faults_;  // by node
  Cells outages_;
};

}  // namespace

bool is_journal(const std::string& path) { return fs::path(path).filename() == "campaign.journal"; }

void read_journal(const std::string& path, Journal& journal) {
  JournalReader reader(fs::path(path).parent_path(), journal);
  std::size_t number = 0;
  for (const std::string& line : split(read_file(path, most_journal_bytes), '\n')) {
    ++number;
    try {
      if (!line.empty()) reader.add(split(line, '\t'));
    } catch (const SharedError& error) {
      journal.damage.push_back(fmt::format("{}, line {}: {}", path, number, error.what()));
    }
  }
  reader.finish();
}

}  // namespace shakedown::signoff
