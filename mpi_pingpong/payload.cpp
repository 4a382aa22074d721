#include "mpi_pingpong/payload.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "common/base/hash.hpp"
#include "common/run/watchdog.hpp"
#include "mpi_pingpong/plan.hpp"

namespace shakedown::pingpong {
namespace {

using Block = std::array<std::uint64_t, 128>;

// The lowest bit of each byte flips every `last_sample_shift` bytes; the others are hashed.
Block block_at(Payload payload, std::uint64_t offset) {
  constexpr std::uint64_t lowest_bits = 0x0101010101010101;
  Block block;
  std::uint64_t position = payload.start + offset;
  for (std::uint64_t& word : block) {
    const std::uint64_t parity = (position / last_sample_shift + payload.key) % 2;
    word = (mix(payload.key + position) & ~lowest_bits) | parity * lowest_bits;
    position += sizeof word;
  }
  heartbeat();
  return block;
}

void write(std::span<std::byte> message, Payload payload, std::uint64_t flipped_bits) {
  for (std::size_t at = 0; at < message.size(); at += sizeof(Block)) {
    Block block = block_at(payload, at);
    for (std::uint64_t& word : block) word ^= flipped_bits;
    std::memcpy(&message[at], block.data(), std::min(sizeof block, message.size() - at));
  }
}

}  // namespace

void fill(std::span<std::byte> message, Payload payload) { write(message, payload, 0); }

void poison(std::span<std::byte> message, Payload payload) { write(message, payload, ~0ULL); }

std::optional<BadByte> first_bad_byte(std::span<const std::byte> message, Payload payload) {
  for (std::size_t at = 0; at < message.size(); at += sizeof(Block)) {
    const Block block = block_at(payload, at);
    const auto part = message.subspan(at, std::min(sizeof block, message.size() - at));
    if (std::memcmp(part.data(), block.data(), part.size()) == 0) continue;
    const auto [found, expected] =
        std::mismatch(part.begin(), part.end(), std::as_bytes(std::span(block)).begin());
    return BadByte{at + static_cast<std::size_t>(found - part.begin()),
                   std::to_integer<std::uint8_t>(*expected), std::to_integer<std::uint8_t>(*found)};
  }
  return std::nullopt;
}

}  // namespace shakedown::pingpong
