#pragma once

#include "common/miniapp.hpp"

namespace shakedown::pgas {

Miniapp miniapp();

}  // namespace shakedown::pgas
