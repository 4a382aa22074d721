#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "kokkos_umap/experiment.hpp"

namespace shakedown::umap {

// The key and value of each operation, computed where they are used: only the table is in memory.
// The distinct keys are numbered from 0. All arithmetic wraps at 32 bits.
struct KeyStream {
  KeyOrder order = KeyOrder::near;
  std::uint32_t keys = 1, duplicates = 1;
  std::uint32_t key_base = 0, value_base = 0;

  KOKKOS_INLINE_FUNCTION std::uint32_t operations() const { return keys * duplicates; }

  KOKKOS_INLINE_FUNCTION std::uint32_t key_number(std::uint32_t operation) const {
    return order == KeyOrder::near ? operation / duplicates : operation % keys;
  }

  // A bijection, so numbers from `keys` upwards give keys that were never offered.
  KOKKOS_INLINE_FUNCTION std::uint32_t numbered_key(std::uint32_t number) const {
    std::uint32_t x = key_base + number;
    if (order != KeyOrder::random) return x;
    x = (x ^ (x >> 16)) * 0x85ebca6bU;
    x = (x ^ (x >> 13)) * 0xc2b2ae35U;
    return x ^ (x >> 16);
  }

  KOKKOS_INLINE_FUNCTION std::uint32_t key(std::uint32_t operation) const {
    return numbered_key(key_number(operation));
  }

  KOKKOS_INLINE_FUNCTION std::uint32_t value(std::uint32_t operation) const {
    return value_base + operation * spread;
  }

  KOKKOS_INLINE_FUNCTION bool offered(std::uint32_t some_key, std::uint32_t some_value) const {
    const std::uint32_t operation = (some_value - value_base) * spread_inverse;
    return operation < operations() && key(operation) == some_key;
  }

  // Spreads a key's values apart, so that a flipped bit does not turn one into another.
  static constexpr std::uint32_t spread = 0x9e3779b1, spread_inverse = 0x0e8b2f51;
  static_assert(spread * spread_inverse == 1);
};

}  // namespace shakedown::umap
