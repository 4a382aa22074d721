#pragma once

#include <string>

#include "ocl_uncoalesced/experiment.hpp"

// What the `build` and `build_options` axes ask of the device's compiler.
namespace shakedown::ocl {

struct Build {
  int language_version;  // as __OPENCL_C_VERSION__ has it
  std::string options;
};
Build build_of(const Experiment& experiment);

// Options may change how a kernel is compiled, never what it says: code brought in by a macro or
// a file could keep the sums of one launch for the next, and read nothing. Throws SharedError.
void check_build_options(const std::string& options);

}  // namespace shakedown::ocl
