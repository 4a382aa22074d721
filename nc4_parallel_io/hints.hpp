#pragma once

#include <string>
#include <utility>
#include <vector>

#include "common/base/fields.hpp"

namespace shakedown::nc4 {

using Hints = std::vector<std::pair<std::string, std::string>>;

// "cb_nodes=2,romio_cb_write=enable". A part without '=' continues the value before it, as in
// "cb_config_list=n1:1,n2:1". Throws SharedError.
Hints parse_hints(const std::string& text);

// The values of the `hint` axis for these --hint flags: different keys go together, and a key with
// several values gives a case for each.
std::vector<Value> combine_hints(const std::vector<Value>& flags);

}  // namespace shakedown::nc4
