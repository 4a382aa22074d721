#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/results/record.hpp"
#include "common/run/job.hpp"
#include "common/run/miniapp.hpp"

namespace shakedown {

// What a miniapp measures against:
//
//   for (const Case& c : run.cases()) {
//     run.begin(c);
//     run.report({measure(c, run.settings())});
//   }
class Run {
 public:
  struct State;
  explicit Run(State& state) : state_(state) {}

  const Settings& settings() const;
  const Schema& schema() const;
  const std::vector<Case>& cases() const;

  // Names the case on the progress line, and in the message if the run stops early.
  void begin(const Case& current);
  // Collective: each rank gives the results that it owns, often none. Call it as often as there
  // is something finished. Rank 0 gets all ranks' results back; other ranks get nothing.
  std::vector<Result> report(const std::vector<Result>& mine);

  // These three take effect on rank 0 alone, and are not collective.
  void suspect(const Suspect& suspect);
  void remark(const std::string& line);  // under the table, and in the end record
  void warn(const std::string& line);    // on standard error, once however often it is called

  // For what destructors would have removed. It may run on another thread.
  void on_abort(std::function<void()> clean_up);
  // As if this rank alone had thrown, for a callback or a thread that cannot throw.
  [[noreturn]] void abort(const std::string& cause);

 private:
  State& state_;
};

// The whole of a main(): parses, calls `measure`, prints, and returns the exit status.
// `start_job` is not called for --help, --version or --dry-run unless there is a launcher.
int run_miniapp(int argc, char** argv, const Miniapp& miniapp,
                const std::function<void(Run&)>& measure,
                const std::function<Job&()>& start_job = {});

}  // namespace shakedown
