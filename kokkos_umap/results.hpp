#pragma once

#include <string>

#include "common/results/record.hpp"
#include "kokkos_umap/device.hpp"
#include "kokkos_umap/experiment.hpp"
#include "kokkos_umap/measurement.hpp"

namespace shakedown::umap {

// Why results are labelled oversubscribed; empty if every thread can have a CPU of its own.
std::string crowding(const DeviceFacts& device);

// What is known before measuring: the case, the subject, and the labels for the threads' places.
Result blank_result(const Case& c, const DeviceFacts& device);

// For the run record: each GPU that this task sees. None on the host's cores.
std::vector<Fields> devices_seen(const DeviceFacts& device);

// Makes the result verified, with its figures, details and labels.
void add_measurement(Result& result, const Experiment& experiment, const Measurement& measured,
                     const DeviceFacts& device);

}  // namespace shakedown::umap
