#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "nc4_parallel_io/experiment.hpp"

namespace shakedown::nc4 {

// One put or get.
struct Transfer {
  int variable = 0;
  Box box;
};

// Neither a float nor an int that a field holds.
inline constexpr Word poison = 0xffffffff;

// What one rank writes to one file: long waves under ten bits of noise, which deflate like a
// model's output. All are whole numbers below 2^24, exact both as floats and as ints.
//
// Each variable and time step is a different window on one array, a little longer than the slab.
// So all of them differ, yet nothing is computed while the clock runs.
class Field {
 public:
  Field(const Experiment& experiment, int writer, std::uint64_t seed);

  const Box& slab() const { return slab_; }
  // `transfer.box` must be one of the boxes that cut() makes of the slab, at any time step.
  std::span<const Word> values(const Transfer& transfer) const;
  bool ends_match(const Transfer& transfer, std::span<const Word> read) const;
  // Describes the first value of `read` that is not the one written; empty if there is none.
  std::string mismatch(const Transfer& transfer, std::span<const Word> read) const;

 private:
  Experiment experiment_;
  Box slab_;
  std::uint64_t window_shift_;
  std::vector<Word> words_;
};

}  // namespace shakedown::nc4
