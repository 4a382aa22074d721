#pragma once

#include "common/run/miniapp.hpp"

namespace shakedown::nc4 {

const Schema& schema();
Miniapp miniapp();

// Whether --keep was given.
bool keeps_files(const Settings& settings);

}  // namespace shakedown::nc4
