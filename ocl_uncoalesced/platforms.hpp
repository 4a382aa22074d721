#pragma once

#include <string>
#include <vector>

#include "ocl_uncoalesced/device.hpp"

namespace shakedown::ocl {

struct Inventory {
  std::vector<Device> devices;        // identified; a device's number is its place here
  std::vector<std::string> problems;  // platforms and devices that did not answer
};

// Asks every platform. Throws SharedError if there is no device at all.
Inventory find_devices();

// For --list.
std::string describe(const Inventory& inventory);

}  // namespace shakedown::ocl
