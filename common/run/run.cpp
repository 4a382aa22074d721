#include "common/run/run.hpp"

#include <fmt/core.h>

#include <utility>

#include "common/results/json.hpp"
#include "common/run/watchdog.hpp"

namespace shakedown {

void Run::begin(const Case& current) {
  heartbeat("setting up the case");
  const std::lock_guard lock(case_mutex_);
  current_case_ = schema().display(current);
  const Case axes = current.only(schema().axis_names());
  if (std::exchange(current_axes_, axes) != axes && cases_begun_ < cases().size()) ++cases_begun_;
  if (report_)
    show_progress(fmt::format("[{}/{}] {}", cases_begun_, cases().size(), current_case_));
}

std::vector<Result> Run::report(const std::vector<Result>& mine) {
  Job& job = *job_;
  std::string lines;
  for (const Result& result : mine) lines += to_json("", result);

  std::vector<Result> all;
  for (const std::string& text : job.gather(lines)) {
    for (const std::string& line : split(text, '\n')) {
      if (line.empty()) continue;
      heartbeat("writing the results");
      Result& result = all.emplace_back(parse_result(line));
      if (job.oversubscribed()) add_once(result.labels, std::string("oversubscribed"));
      if (result.status == Status::wrong) failure_status_ = exit_status(Outcome::wrong);
      report_.load()->add(result);
    }
  }
  // Whichever rank aborts later, a wrong answer decides the status. This also keeps the next case
  // from starting while rank 0 writes.
  failure_status_ = std::stoi(job.broadcast(std::to_string(failure_status_)));
  return all;
}

void Run::suspect(const Suspect& suspect) {
  if (report_) report_.load()->add(suspect);
}

void Run::remark(const std::string& line) {
  if (report_) report_.load()->remark(line);
}

void Run::warn(const std::string& line) {
  if (job_.load()->rank() != 0 || contains(warnings_, line)) return;
  warnings_.push_back(line);
  complain(schema().name, "warning: " + printable(line));
}

void Run::abort(const std::string& cause) { watchdog::raise({cause, job_.load()->rank()}); }

}  // namespace shakedown
