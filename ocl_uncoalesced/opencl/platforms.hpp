#pragma once

#include <string>
#include <vector>

#include "ocl_uncoalesced/opencl/device.hpp"

namespace shakedown::ocl {

// A platform or a device that did not answer.
struct Problem {
  std::string platform_name, text;
  bool hides_devices = true;  // false if the platform only says that it has none
};

struct Inventory {
  std::vector<Device> devices;  // identified; a device's number is its place here
  std::vector<Problem> problems;
};

// Asks every platform. Throws SharedError if there is no device at all.
Inventory find_devices();

// For --list.
std::string describe(const Inventory& inventory);

}  // namespace shakedown::ocl
