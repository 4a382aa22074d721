// FIPS 180-4. One checksum of one small file does not justify linking a cryptography library.
#include "acceptance/signoff/sha256.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace shakedown::signoff {
namespace {

using Word = std::uint32_t;
using State = std::array<Word, 8>;

// The standard's constants: the first 32 bits of the fractions of the primes' roots.
template <std::size_t count, class Root>
std::array<Word, count> root_fractions(Root root) {
  std::array<Word, count> words{};
  std::vector<int> primes;
  for (int n = 2; primes.size() < count; ++n) {
    if (std::any_of(primes.begin(), primes.end(), [&](int p) { return n % p == 0; })) continue;
    words[primes.size()] = static_cast<Word>(std::fmod(root(n), 1) * 0x1p32);
    primes.push_back(n);
  }
  return words;
}

void compress(State& state, std::string_view block) {
  using std::rotr;
  static const auto constants = root_fractions<64>([](double n) { return std::cbrt(n); });
  std::array<Word, 64> w{};
  for (std::size_t i = 0; i < 64; ++i)
    w[i / 4] = w[i / 4] << 8 | static_cast<std::uint8_t>(block[i]);
  for (std::size_t i = 16; i < 64; ++i) {
    w[i] = w[i - 16] + (rotr(w[i - 15], 7) ^ rotr(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
           (rotr(w[i - 2], 17) ^ rotr(w[i - 2], 19) ^ w[i - 2] >> 10);
  }
  State next = state;
  for (std::size_t i = 0; i < 64; ++i) {
    const auto [a, b, c, d, e, f, g, h] = next;
    const Word t1 =
        h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + constants[i] + w[i];
    const Word t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    next = {t1 + t2, a, b, c, d + t1, e, f, g};
  }
  for (std::size_t i = 0; i < state.size(); ++i) state[i] += next[i];
}

}  // namespace

std::string sha256(std::string_view bytes) {
  std::string padded = std::string(bytes) + '\x80';
  padded.append((120 - padded.size() % 64) % 64, '\0');
  for (int shift = 56; shift >= 0; shift -= 8)
    padded += static_cast<char>(bytes.size() * 8 >> shift);
  State state = root_fractions<8>([](double n) { return std::sqrt(n); });
  for (std::size_t at = 0; at < padded.size(); at += 64) compress(state, padded.substr(at, 64));
  std::string text;
  for (const Word word : state) text += fmt::format("{:08x}", word);
  return text;
}

}  // namespace shakedown::signoff
