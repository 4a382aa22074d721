#pragma once

#include <string>

#include "ocl_uncoalesced/experiment.hpp"
#include "ocl_uncoalesced/opencl/device.hpp"

// How much memory a case takes, and whether there is that much.
namespace shakedown::ocl {

// Empty if the case fits. The node's memory is split evenly between its tasks.
std::string why_too_large(const Experiment& experiment, const Device& device, int tasks);

}  // namespace shakedown::ocl
