#pragma once

#include "common/run/miniapp.hpp"

namespace shakedown::pgas {

Miniapp miniapp();

}  // namespace shakedown::pgas
