#pragma once

#include "common/run/run.hpp"

namespace shakedown::ocl {

// Measures every case on every chosen device. If a device fails, the others are still measured,
// and the run then ends with an error.
void sweep(Run& run);

}  // namespace shakedown::ocl
