#pragma once

#include <cstdint>

#include "common/base/text.hpp"

// Numbers and units as people type them. Every parser throws SharedError with the cause.
namespace shakedown {

// "0.25", "1e3". Finite, with a decimal point and no digit grouping.
double parse_real(std::string_view text);
// "1000", "1e6", "16Ki", "1M" (binary). A whole number up to 2^53.
std::uint64_t parse_count(std::string_view text);
// "8", "100kB", "1.5GiB", "4K". A number with no unit is in `bare_unit`.
std::uint64_t parse_bytes(std::string_view text, std::string_view bare_unit = "B");
// "4x3x361x540": extents of at least 1, whose product is at most 2^53.
std::vector<std::uint64_t> parse_shape(std::string_view text);

// Exact, and as the parsers read them: "100kB", "4MiB", "1001B"; "16Ki", "1000"; "4x3".
std::string format_bytes(std::uint64_t bytes);
std::string format_count(std::uint64_t count);
std::string format_shape(const std::vector<std::uint64_t>& extents);
// For reading: three or four significant digits, and no exponent at ordinary magnitudes.
std::string format_figure(double value);
// A value in a base unit, scaled for reading: "1.25 µs", "7.20 GB/s", "23.4 GB".
std::string format_quantity(double value, std::string_view base_unit);

// A unit of a metric, such as "us" or "Gb/s": one of it is `factor` of the base unit.
struct Unit {
  std::string base;  // "s", "B/s", "1/s", "B", "1", or "%" for percent of a median
  double factor = 1;
};
Unit parse_unit(std::string_view text);
// Some valid spellings, for a message.
std::string unit_examples(std::string_view base_unit);

}  // namespace shakedown
