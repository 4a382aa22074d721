#pragma once

#include <stdexcept>
#include <string>

namespace shakedown {

// A problem that every rank has found alike, such as a bad flag: one rank prints it and all end
// in step. Any other exception is one rank's alone, and aborts the job.
struct SharedError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Calls `action`, and puts `place` before any SharedError: "--size: " or "c.csv, line 3: ".
template <class Action>
auto within(const std::string& place, Action action) try {
  return action();
} catch (const SharedError& error) {
  throw SharedError(place + ": " + error.what());
}

}  // namespace shakedown
