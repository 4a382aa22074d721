#pragma once

#include <vector>

#include "common/run/run.hpp"
#include "kokkos_umap/device.hpp"

namespace shakedown::umap {

// Throws SharedError if any of the cases would not fit on the device.
void refuse_if_too_large(const std::vector<Case>& cases, const DeviceFacts& device);

void warn_of_placement(Run& run, const DeviceFacts& device);

// Verified, with its figures, or wrong.
Result measure_case(const Case& c, const Settings& settings, const DeviceFacts& device);

}  // namespace shakedown::umap
