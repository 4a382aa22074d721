#pragma once

#include "common/base/fields.hpp"
#include "shakedown_version.hpp"

namespace shakedown {

inline std::string version() { return SHAKEDOWN_VERSION; }

inline Fields build_software() {
#ifdef __clang__
  return {{"commit", SHAKEDOWN_COMMIT}, {"compiler", __VERSION__}};
#else
  return {{"commit", SHAKEDOWN_COMMIT}, {"compiler", "GCC " __VERSION__}};
#endif
}

}  // namespace shakedown
