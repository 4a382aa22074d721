#pragma once

#include <vector>

#include "common/base/fields.hpp"
#include "kokkos_umap/device.hpp"

// How much memory a case takes, and whether there is that much.
namespace shakedown::umap {

// Throws SharedError if any of the cases would not fit on the device.
void refuse_if_too_large(const std::vector<Case>& cases, const DeviceFacts& device);

}  // namespace shakedown::umap
