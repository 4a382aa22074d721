#pragma once

#include <stdexcept>

namespace shakedown {

// A problem that every rank has found alike, such as a bad flag: one rank prints it and all end
// in step. Any other exception is one rank's alone; that rank prints it and aborts the job.
struct SharedError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace shakedown
