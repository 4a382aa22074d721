#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace shakedown::pingpong {

// An endless run of bytes for each key, taken from `start` (a multiple of 8) on. Bytes that are
// `last_sample_shift` apart always differ.
struct Payload {
  std::uint64_t key = 0, start = 0;
};

struct BadByte {
  std::uint64_t offset = 0;
  std::uint8_t expected = 0, found = 0;
};

void fill(std::span<std::byte> message, Payload payload);
// Makes every bit differ from the payload's.
void poison(std::span<std::byte> message, Payload payload);
std::optional<BadByte> first_bad_byte(std::span<const std::byte> message, Payload payload);

}  // namespace shakedown::pingpong
