#include "common/run/run.hpp"

#include <fmt/core.h>

#include <utility>

#include "common/base/text.hpp"
#include "common/results/json.hpp"
#include "common/run/run_state.hpp"
#include "common/run/watchdog.hpp"

namespace shakedown {

const Settings& Run::settings() const { return state_.settings; }

const Schema& Run::schema() const { return state_.miniapp.interface.schema; }

const std::vector<Case>& Run::cases() const { return state_.plan.cases; }

void Run::begin(const Case& current) {
  heartbeat("setting up the case");
  const std::lock_guard lock(state_.mutex);
  state_.current_case = state_.miniapp.interface.schema.display(current);
  const Case axes = current.only(state_.miniapp.interface.schema.axis_names());
  if (std::exchange(state_.current_axes, axes) != axes) {
    state_.cases_begun = std::min(state_.cases_begun + 1, cases().size());
  }
  if (state_.report) {
    show_progress(
        fmt::format("[{}/{}] {}", state_.cases_begun, cases().size(), state_.current_case));
  }
}

std::vector<Result> Run::report(const std::vector<Result>& mine) {
  Job& job = *state_.job;
  std::string lines;
  for (const Result& result : mine) lines += to_json("", result);

  std::vector<Result> all;
  for (const std::string& text : job.gather(lines)) {
    for (const std::string& line : split(text, '\n')) {
      if (line.empty()) continue;
      heartbeat("writing the results");
      Result& result = all.emplace_back(parse_result(line));
      if (job.oversubscribed()) add_once(result.labels, std::string("oversubscribed"));
      if (result.status == Status::wrong) state_.failure_status = exit_status(Outcome::wrong);
      state_.report->add(result);
    }
  }
  // Whichever rank aborts later, a wrong answer decides the status. This also keeps the next case
  // from starting while rank 0 writes.
  state_.failure_status = std::stoi(job.broadcast(std::to_string(state_.failure_status)));
  return all;
}

void Run::on_abort(std::function<void()> clean_up) {
  const std::lock_guard lock(state_.mutex);
  state_.clean_up = std::move(clean_up);
}

void Run::suspect(const Suspect& suspect) {
  if (state_.report) state_.report->add(suspect);
}

void Run::remark(const std::string& line) {
  if (state_.report) state_.report->remark(line);
}

void Run::warn(const std::string& line) {
  if (state_.report) state_.report->warn(line);
}

}  // namespace shakedown
