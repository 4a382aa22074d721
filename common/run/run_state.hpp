#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "common/run/report.hpp"
#include "common/run/run.hpp"

namespace shakedown {

// Shared by the main thread and the watchdog's.
struct Run::State {
  const Miniapp& miniapp;
  Settings settings;
  Job solo = {};
  std::atomic<Job*> job = &solo;
  Plan plan = {};
  std::atomic<int> failure_status = exit_status(Outcome::incomplete);
  std::atomic<int> final_status = -1;  // set once all is written

  std::mutex mutex = {};                // guards the rest against the watchdog's thread
  std::shared_ptr<Report> report = {};  // on rank 0 only
  std::function<void()> clean_up = [] {};
  std::string current_case = {};
  Case current_axes = {};
  std::size_t cases_begun = 0;
};

}  // namespace shakedown
