#pragma once

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "common/contract/verdict.hpp"
#include "common/results/csv.hpp"
#include "common/results/json.hpp"
#include "common/run/host.hpp"
#include "common/run/launch.hpp"
#include "common/run/miniapp.hpp"
#include "common/run/output.hpp"
#include "common/run/summary.hpp"

namespace shakedown {

// Rank 0's side of a run: sends each record on as it comes, and closes with the table, the
// verdicts and the outcome. The watchdog's thread may call finish() at any moment.
class Report {
 public:
  // Writes the run record, unless that awaits the devices. Throws if --out cannot be written.
  Report(RunRecord run, const Settings& settings, const std::vector<Table>& tables,
         const Plan& plan)
      : run_(std::move(run)), settings_(settings), plan_(plan), launch_(run_, plan.doubt) {
    for (const Table& table : tables) summaries_.emplace_back(run_.schema, table);
    if (!settings.out_dir.empty()) {
      const std::string time = replace_all(replace_all(run_.started, "-", ""), ":", "");
      path_ = std::filesystem::path(settings.out_dir) /
              fmt::format("{}-{}-{}.jsonl", run_.schema.name, time, run_.id);
      file_ = create_file(path_);
    }
    if (!contains(run_.schema.subject, "device_id")) emit("");
    if (settings.format == Format::csv) write_standard_output(csv_header(run_.schema));
    if (settings.format == Format::table) {
      const std::string ranks = run_.ranks > 1 ? counted(run_.ranks, "rank") + " on " : "on ";
      write_standard_output(
          wrap(fmt::format("{} {}, {}{}{}{}", run_.schema.name, run_.version, ranks,
                           first_few(run_.hosts, 4), run_.note.empty() ? "" : ": ", run_.note)));
    }
  }

  void add(const Result& result) {
    const std::lock_guard lock(mutex_);
    if (outcome_) return;
    ++counts_[result.status];
    heading_ = in_common(heading_.value_or(result.parameters), result.parameters);
    if (!plan_.clauses.empty()) launch_.add(result);
    if (std::vector<std::string>& reasons = reasons_[result.status]; reasons.size() < most_listed) {
      if (result.status == Status::skipped) add_once(reasons, "skipped: " + result.reason);
      if (result.status == Status::wrong) {
        reasons.push_back(fmt::format("WRONG: {}, {}: {}", run_.schema.display(result.parameters),
                                      describe_subject(result.subject), result.reason));
      }
    }
    emit(to_json(run_.id, result));
    if (settings_.format == Format::csv) write_standard_output(csv_rows(run_, result));
    if (settings_.format != Format::table) return;
    for (Summary& summary : summaries_) summary.add(result);
    if (settings_.verbose) write_standard_output(render_result(run_.schema, result));
  }

  void add(const Suspect& suspect) {
    const std::lock_guard lock(mutex_);
    if (outcome_) return;
    suspects_.push_back(suspect);
    emit(to_json(run_.id, suspect));
  }

  void set_devices(const std::vector<Fields>& devices) {
    const std::lock_guard lock(mutex_);
    if (outcome_) return;
    run_.devices = devices;
    launch_ = Launch(run_, plan_.doubt);
    emit("");
  }

  bool is_concerned() const { return launch_.is_concerned(plan_.clauses); }

  void remark(const std::string& line) {
    const std::lock_guard lock(mutex_);
    remarks_.push_back(line);
  }

  // `error` says why the run stopped early, if it did. Only the first call prints.
  Outcome finish(std::string error) {
    const std::lock_guard lock(mutex_);
    if (outcome_) return *outcome_;
    const std::vector<Verdict> verdicts =
        each_of(plan_.clauses, [&](const BoundClause& bound) { return launch_.verdict(bound); });
    EndRecord end{outcome_of(verdicts), std::move(error), remarks_, utc_now()};
    const auto at_best = [&](Outcome outcome) { end.outcome = std::min(end.outcome, outcome); };
    if (counts_.contains(Status::wrong)) at_best(Outcome::wrong);
    const bool idle = !counts_.contains(Status::verified) && is_concerned();
    if (!end.error.empty() || idle) at_best(Outcome::incomplete);

    // When one output fails, the others are still closed, and say so.
    const auto attempt = [&](auto write) {
      try {
        write();
      } catch (const std::exception& failure) {
        at_best(Outcome::incomplete);
        if (!end.error.empty()) return;
        end.error = failure.what();
        complain(run_.schema.name, end.error);
      }
    };
    const auto print = settings_.format == Format::table ? write_standard_output : tell;
    attempt([&] { emit(""); });
    for (const Verdict& verdict : verdicts) attempt([&] { emit(to_json(run_.id, verdict)); });
    attempt([&] { print(closing_text(verdicts) + '\n'); });
    if (file_ >= 0) {
      attempt([&] {
        if (fsync(file_) != 0 && errno != EINVAL) cannot_write(errno, path_);  // Some disks cannot.
      });
      attempt([&] { write_all(file_, to_json(run_.id, end), path_); });
    }
    if (settings_.format == Format::json)
      attempt([&] { write_standard_output(to_json(run_.id, end)); });
    attempt([&] { print(result_line(end, verdicts)); });
    outcome_ = end.outcome;
    return end.outcome;
  }

 private:
  // The table lists this many reasons and suspects; the records have them all.
  static constexpr std::size_t most_listed = 8;

  // The run record comes first.
  void emit(std::string json) {
    if (!std::exchange(opened_, true)) json.insert(0, to_json(run_));
    if (file_ >= 0) write_all(file_, json, path_);
    if (settings_.format == Format::json) write_standard_output(json);
  }

  std::string closing_text(const std::vector<Verdict>& verdicts) const {
    std::string text, notes;
    const auto add_lines = [&](const std::string& lines) {
      for (const std::string& line : split(trim(lines), '\n')) notes += wrap(line);
    };
    if (settings_.format == Format::table && heading_) {
      if (!heading_->empty()) text += wrap(run_.schema.display(*heading_));
      for (const Summary& summary : summaries_) {
        for (const Section& section : summary.sections())
          text += render_section(run_.schema, summary.table(), section, *heading_);
      }
      for (const std::string& line : remarks_) add_lines(line);
    }
    for (const auto& [status, reasons] : reasons_) {
      for (const std::string& reason : reasons) add_lines(reason);
    }
    for (std::size_t i = 0; i < suspects_.size() && (i < most_listed || settings_.verbose); ++i)
      add_lines("suspect " + describe_suspect(suspects_[i]) + ": " + suspects_[i].evidence);
    if (file_ >= 0) add_lines("results: " + path_);
    if (!notes.empty()) text += '\n' + notes;
    if (!verdicts.empty()) text += '\n';
    for (std::size_t i = 0; i < verdicts.size(); ++i)
      text += render_verdict(run_.schema, plan_.clauses[i].clause, verdicts[i]);
    return text;
  }

  std::string result_line(const EndRecord& end, const std::vector<Verdict>& verdicts) const {
    std::vector<std::string> parts, counts, rulings;
    if (!end.error.empty()) parts.emplace_back("stopped early");
    for (const auto& [status, count] : counts_)
      counts.push_back(fmt::format("{} {}", count, status_name(status)));
    parts.push_back(counts.empty() ? "nothing measured" : "results: " + join(counts, ", "));
    std::map<Ruling, int> ruled;
    for (const Verdict& verdict : verdicts) ++ruled[verdict.ruling];
    for (const auto& [ruling, count] : ruled)
      rulings.push_back(fmt::format("{} {}", count, lower(ruling_name(ruling))));
    if (!rulings.empty()) parts.push_back("clauses: " + join(rulings, ", "));
    const std::vector<std::string> suspects = each_of(suspects_, describe_suspect);
    if (!suspects.empty()) parts.push_back("suspect: " + first_few(suspects, 3));
    return fmt::format("RESULT: {} ({})\n", outcome_name(end.outcome),
                       printable(join(parts, "; ")));
  }

  std::mutex mutex_;
  RunRecord run_;
  const Settings& settings_;
  const Plan& plan_;
  std::string path_;  // empty without --out
  int file_ = -1;     // open until the process ends
  bool opened_ = false;
  std::vector<Summary> summaries_;
  Launch launch_;
  std::optional<Fields> heading_;  // what every case has in common
  std::map<Status, std::size_t> counts_;
  std::map<Status, std::vector<std::string>> reasons_;
  std::vector<Suspect> suspects_;
  std::vector<std::string> remarks_;
  std::optional<Outcome> outcome_;
};

}  // namespace shakedown
