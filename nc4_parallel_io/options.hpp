#pragma once

#include "common/run/miniapp.hpp"

namespace shakedown::nc4 {

const Schema& schema();
Miniapp declare_miniapp();

}  // namespace shakedown::nc4
