#pragma once

#include <string>
#include <vector>

#include "common/base/fields.hpp"

namespace shakedown::pgas {

inline constexpr std::size_t most_pattern_file_bytes = 16 << 20;

struct SpatterFile {
  // op and pattern, and those of delta, count and wrap that the entry gives and that apply to it.
  // The op of a kernel that we lack is that kernel's name.
  std::vector<Fields> entries;
  std::vector<std::string> unknown_keys;
};

// Throws SharedError, which names `path` and the entry or line.
SpatterFile parse_spatter_file(const std::string& text, const std::string& path);

}  // namespace shakedown::pgas
