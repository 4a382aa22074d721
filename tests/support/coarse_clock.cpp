// Makes the system state that its clocks step by CLOCK_STEP_NS nanoseconds.
#include <ctime>

#include "tests/support/interpose.hpp"

extern "C" int clock_getres(clockid_t /*clock*/, timespec* step) noexcept {
  const long nanoseconds = environment_number("CLOCK_STEP_NS", 1);
  if (step != nullptr) *step = {nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  return 0;
}
