#include "acceptance/signoff/campaign/journal.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <set>

#include "acceptance/signoff/campaign/records.hpp"
#include "common/contract/hosts.hpp"
#include "common/run/host.hpp"

namespace shakedown::signoff {
namespace {

namespace fs = std::filesystem;
using Cells = std::vector<std::string>;
using Nodes = std::set<std::string>;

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
      for (Nodes* nodes : {&checked_, &unchecked_, &cut_off_}) nodes->erase(name);
    } else if (event == "restarted" && is_host_name(name)) {
      journal_.restarts.push_back({name, cells[3], *seconds});
    } else if (event == "checked") {
      check(expand_hostlist(cells[3]), cells.size() > 4 ? cells[4] : "", cells[0]);
    } else if (event == "began" && cells.size() > 4) {
      unchecked_.merge(checked_);
      checked_.clear();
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
    const auto owe = [&](const std::string& why, const Nodes& nodes) {
      journal_.unchecked.push_back(why + "; submit the job again on " +
                                   first_few({nodes.begin(), nodes.end()}, 4));
    };
    if (!cut_off_.empty()) {
      owe(outages_.back(), cut_off_);
      outages_.pop_back();
    } else if (!unchecked_.empty()) {
      owe("no check has followed the last step", unchecked_);
    }
    journal_.outages.insert(journal_.outages.end(), outages_.begin(), outages_.end());
  }

 private:
  // A node may die while no step needs it, so the last word on each must be a check's. Only a check
  // of all that could not reach each other shows that they can again.
  void check(const Cells& names, const std::string& fault, const std::string& time) {
    const Nodes& nodes = checked_ = Nodes(names.begin(), names.end());
    if (!fault.empty()) {
      outages_.push_back(fmt::format("at the check of {}, {}", time, fault));
      cut_off_.insert(nodes.begin(), nodes.end());
      return;
    }
    if (std::ranges::includes(nodes, cut_off_)) cut_off_.clear();
    for (const std::string& node : nodes) unchecked_.erase(node);
  }

  Step& step(const std::string& name) {
    const auto found = positions_.find(name);
    if (found == positions_.end()) throw SharedError(in_quotes(name) + " never began");
    return journal_.steps[found->second];
  }

  fs::path folder_;
  Journal& journal_;
  std::map<std::string, std::size_t> positions_;
  Nodes checked_;    // by the last check, if no step has begun since
  Nodes unchecked_;  // since a step of their job began
  Nodes cut_off_;    // of the checks that failed as a whole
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
