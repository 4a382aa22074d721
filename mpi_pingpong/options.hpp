#pragma once

#include "common/miniapp.hpp"

namespace shakedown::pingpong {

Miniapp miniapp();

// --tolerance, as a fraction. Throws SharedError.
double tolerance(const Settings& settings);

}  // namespace shakedown::pingpong
