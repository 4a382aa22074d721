#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "pgas_gather/patterns/access.hpp"

namespace shakedown::pgas {

inline constexpr std::uint64_t most_pattern_length = 1 << 24;
// A rule over a case: its pattern is Spatter's, and leaves the delta open.
inline constexpr const char* takes_delta = "pattern!=dense,random,UNIFORM:*:*:*,LAPLACIAN:*";

// One row of a Spatter pattern, in no more memory than its text, so that it can be sized first.
class SpatterPattern {
 public:
  // UNIFORM:LENGTH:STRIDE[:DELTA|:NR], MS1:LENGTH:PLACES:GAPS, LAPLACIAN:DIMENSIONS:ORDER:SIZE or
  // a list. Throws SharedError.
  explicit SpatterPattern(std::string_view text);

  std::uint64_t length() const { return length_; }
  std::uint64_t largest() const { return largest_; }
  std::optional<std::uint64_t> own_delta() const { return delta_; }
  std::vector<Index> offsets() const;

 private:
  using Words = std::vector<std::string>;
  struct Progression {
    std::uint64_t first, step, length;
  };
  void append(Progression part);
  void uniform(const Words& words);
  void mostly_stride_one(const Words& words);
  void laplacian(const Words& words);

  std::vector<Progression> parts_;
  std::uint64_t length_ = 0, largest_ = 0;
  std::optional<std::uint64_t> delta_;
};

}  // namespace shakedown::pgas
