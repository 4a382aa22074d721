#pragma once

#include <string>

#include "common/run/miniapp.hpp"

namespace shakedown::ocl {

Miniapp miniapp();

// --device, in lower case; empty if it was not given.
std::string device_request(const Settings& settings);

}  // namespace shakedown::ocl
