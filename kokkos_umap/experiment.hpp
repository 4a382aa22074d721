#pragma once

#include <cstdint>

#include "common/base/fields.hpp"

namespace shakedown::umap {

enum class TableKind { unordered, flat };
enum class Operation { insert, find, miss, erase };
enum class KeyOrder { near, far, random };

// Both tables index their slots with 32 bits, and must have room to grow.
inline constexpr std::uint64_t most_keys = std::uint64_t{1} << 30;
// A value is 32 bits that name the operation which offered it.
inline constexpr std::uint64_t most_operations = 0xffffffff;

// One case, in the types that the kernels use.
struct Experiment {
  TableKind table = TableKind::unordered;
  Operation operation = Operation::insert;
  KeyOrder order = KeyOrder::near;
  std::uint32_t capacity = 1;  // the keys that the table is built for
  std::uint32_t keys = 1;      // the distinct keys that it is given
  std::uint32_t duplicates = 1;

  // `erase` leaves half of the keys, so that erasing too much shows.
  std::uint32_t timed_keys() const { return operation == Operation::erase ? (keys + 1) / 2 : keys; }
  std::uint32_t timed_operations() const { return timed_keys() * duplicates; }
};

// Throws SharedError for a case with no keys, or past the limits above.
Experiment experiment_of(const Case& c);

// An upper bound. While a table grows, the old one and the new one are both alive.
std::uint64_t peak_bytes(const Experiment& experiment);

}  // namespace shakedown::umap
