#include "pgas_gather/verify.hpp"

#include <fmt/format.h>

#include <bit>

#include "common/run/watchdog.hpp"

namespace shakedown::pgas {
namespace {

constexpr std::int64_t block = 1 << 14;  // elements between heartbeats

// A double in [1, 2) or (-4, -2], which differ in every bit of the sign and the exponent, so that
// none can be stuck unseen. The golden ratio's multiples keep all positions' values apart.
std::uint64_t bits_at(std::uint64_t key, std::int64_t position) {
  const std::uint64_t word = key + static_cast<std::uint64_t>(position) * 0x9e3779b97f4a7c15;
  return word >> 12 | (0x3ff + (word >> 11 & 1) * 0x801) << 52;
}

std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

std::string mismatch(std::uint64_t found, std::uint64_t expected) {
  return fmt::format("holds 0x{:016x} instead of 0x{:016x}", found, expected);
}

std::int64_t end_of(Array array) { return static_cast<std::int64_t>(array.size) + Array::guard; }

// Backwards, so that the first to reach an element is its last writer.
template <Op op>
std::string check_moved(Array destination, const Access& access, Batch rows, Keys keys) {
  const bool overwrites = op != Op::gather && access.overlaps;
  std::vector<bool> seen(overwrites ? destination.size : 0);
  const std::uint64_t written_rows = access.delta == 0 ? 1 : rows.rows;
  const std::uint64_t visible = op == Op::gather ? std::min(rows.wrap, rows.rows) : written_rows;
  for (std::uint64_t i = rows.rows, steps = 0; i-- > rows.rows - visible;) {
    const std::uint64_t row = rows.first + i, base = access.delta * row;
    const std::uint64_t packed_base = i % rows.wrap * access.length;
    for (std::uint64_t j = access.length; j-- > 0;) {
      if (++steps % block == 0) heartbeat();
      const auto indexed = static_cast<std::int64_t>(base + access.offsets[j]);
      const auto packed = static_cast<std::int64_t>(packed_base + j);
      const std::int64_t to = op == Op::gather ? packed : indexed;
      if (overwrites) {
        if (seen[to]) continue;
        seen[to] = true;
      }
      const std::uint64_t found = bits_of(destination.data[to]), poison = bits_at(keys.poison, to);
      std::int64_t from = op == Op::scatter ? packed : indexed;
      if (op == Op::gs)
        from = static_cast<std::int64_t>(access.source_delta * row) + access.sources[j];
      const std::uint64_t expected = bits_at(keys.source, from);
      if (found != expected) {
        return fmt::format("element {} (index {}) {}", row * access.length + j, indexed,
                           found == poison ? "never arrived" : mismatch(found, expected));
      }
      destination.data[to] = std::bit_cast<double>(poison);
    }
  }
  return {};
}

}  // namespace

// The start is below 2^62 and the step below 2^32, so 2^30 calls cannot overflow.
Counter counter_of(Keys keys) {
  return {static_cast<std::int64_t>(bits_at(keys.poison, 0)),
          static_cast<std::int64_t>(keys.source >> 32 | 1)};
}

std::string check_counter(Array array, Keys keys, std::uint64_t calls) {
  const Counter counter = counter_of(keys);
  const std::uint64_t found = bits_of(array.data[0]), expected = counter.after(calls);
  if (found != expected) return "the counter " + mismatch(found, expected);
  array.data[0] = std::bit_cast<double>(counter.start);
  return check_unchanged(array, keys.poison);
}

void fill(Array array, std::uint64_t key) {
  for (std::int64_t first = -Array::guard; first < end_of(array); first += block) {
    const std::int64_t end = std::min(first + block, end_of(array));
    for (std::int64_t i = first; i < end; ++i)
      array.data[i] = std::bit_cast<double>(bits_at(key, i));
    heartbeat();
  }
}

std::string check_unchanged(Array array, std::uint64_t key) {
  for (std::int64_t first = -Array::guard; first < end_of(array); first += block) {
    const std::int64_t end = std::min(first + block, end_of(array));
    std::uint64_t changes = 0;  // With no early exit, this loop is vectorised.
    for (std::int64_t i = first; i < end; ++i) changes |= bits_of(array.data[i]) ^ bits_at(key, i);
    for (std::int64_t i = first; changes != 0 && i < end; ++i) {
      if (bits_of(array.data[i]) == bits_at(key, i)) continue;
      return fmt::format("position {}, which nothing should write, {}", i,
                         mismatch(bits_of(array.data[i]), bits_at(key, i)));
    }
    if (changes != 0) return fmt::format("two reads near position {} disagree", first);
    heartbeat();
  }
  return {};
}

std::string check_destination(Array destination, Op op, const Access& access, Batch rows,
                              Keys keys) {
  const auto check = op == Op::gather    ? check_moved<Op::gather>
                     : op == Op::scatter ? check_moved<Op::scatter>
                     : op == Op::gs      ? check_moved<Op::gs>
                                         : check_moved<Op::copy>;
  const std::string damage = check(destination, access, rows, keys);
  return damage.empty() ? check_unchanged(destination, keys.poison) : damage;
}

}  // namespace shakedown::pgas
