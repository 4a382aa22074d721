#pragma once

#include "common/run/miniapp.hpp"

namespace shakedown::pingpong {

Miniapp miniapp();

// --tolerance, as a fraction. Throws SharedError.
double tolerance(const Settings& settings);

}  // namespace shakedown::pingpong
