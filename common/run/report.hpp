#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/contract/verdict.hpp"
#include "common/run/miniapp.hpp"
#include "common/run/output.hpp"
#include "common/run/summary.hpp"

namespace shakedown {

// Rank 0's side of a run: sends each record on as it comes, and closes with the table, the
// verdicts and the outcome. The watchdog's thread may call finish() at any moment.
class Report {
 public:
  // Writes the run record. Throws if --out cannot be written.
  Report(RunRecord run, const Settings& settings, const std::vector<Table>& tables,
         const Plan& plan);

  void add(const Result& result);
  void add(const Suspect& suspect);
  void remark(const std::string& line);
  // `error` says why the run stopped early, if it did. Only the first call prints.
  Outcome finish(std::string error);

 private:
  void emit(const std::string& json);
  std::string closing_text(const std::vector<Verdict>& verdicts) const;
  std::string result_line(const EndRecord& end, const std::vector<Verdict>& verdicts) const;

  std::mutex mutex_;
  RunRecord run_;
  const Settings& settings_;
  const Plan& plan_;
  std::optional<ResultFile> file_;
  std::vector<Summary> summaries_;
  LaunchJudge judge_;
  std::optional<Fields> heading_;  // what every case has in common
  std::map<Status, std::size_t> counts_;
  std::map<Status, std::vector<std::string>> reasons_;
  std::vector<Suspect> suspects_;
  std::vector<std::string> remarks_;
  std::optional<Outcome> outcome_;
};

}  // namespace shakedown
