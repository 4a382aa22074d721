#pragma once

#include "common/base/fields.hpp"

namespace shakedown {

std::string version();
// The commit and the compiler.
Fields build_software();

}  // namespace shakedown
