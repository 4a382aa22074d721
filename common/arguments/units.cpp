#include "common/arguments/units.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <map>
#include <optional>

namespace shakedown {
namespace {

constexpr std::uint64_t largest_whole = std::uint64_t{1} << 53;
constexpr std::string_view decimal_prefixes = "kMGTPE";
constexpr std::string_view binary_prefixes = "KMGTPE";

// "", "k", "M", "Ki", "Mi", ...
std::optional<double> prefix_factor(std::string_view prefix) {
  if (prefix.empty()) return 1;
  const bool binary = prefix.substr(1) == "i";
  const std::size_t power = (binary ? binary_prefixes : decimal_prefixes).find(prefix[0]);
  if (power == std::string_view::npos || (prefix.size() > 1 && !binary)) return std::nullopt;
  return std::pow(binary ? 1024.0 : 1000.0, static_cast<double>(power + 1));
}

std::optional<double> factor_before(std::string_view text, std::string_view ending) {
  if (!text.ends_with(ending)) return std::nullopt;
  return prefix_factor(text.substr(0, text.size() - ending.size()));
}

// "K" and "Ki" alike
std::optional<double> binary_factor(const std::string& suffix) {
  return prefix_factor(suffix.size() == 1 ? suffix + "i" : suffix);
}

// The number that `text` starts with, and the rest. A long double holds 2^53 + 1 exactly.
std::pair<long double, std::string> split_number(std::string_view whole) {
  const std::string text = trim(whole);
  long double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(static_cast<double>(number)))
    throw SharedError(in_quotes(text) + " is not a number");
  return {number, trim(text.substr(static_cast<std::size_t>(rest - text.data())))};
}

std::uint64_t whole_number(long double value, std::string_view text) {
  if (value < 0) throw SharedError(in_quotes(text) + " is negative");
  if (value > largest_whole) throw SharedError(in_quotes(text) + " is over the limit of 2^53");
  if (std::abs(value - std::round(value)) > value * 1e-18L)
    throw SharedError(in_quotes(text) + " does not come to a whole number");
  return static_cast<std::uint64_t>(std::round(value));
}

// `value` over the highest power of `base` that divides it, with that power's prefix.
std::string with_prefix(std::uint64_t value, std::uint64_t base) {
  std::string prefix;
  for (std::size_t power = 0; value != 0 && value % base == 0; ++power, value /= base) {
    prefix = base == 1024 ? std::string{binary_prefixes[power], 'i'}
                          : std::string{decimal_prefixes[power]};
  }
  return std::to_string(value) + prefix;
}

}  // namespace

double parse_real(std::string_view text) {
  if (!split_number(text).second.empty()) throw SharedError(in_quotes(text) + " is not a number");
  return std::strtod(std::string(text).c_str(), nullptr);  // rounded once, not twice
}

std::uint64_t parse_count(std::string_view text) {
  const auto [number, suffix] = split_number(text);
  const std::optional<double> factor = binary_factor(suffix);
  if (!factor) throw SharedError(in_quotes(text) + " is not a count such as 1000, 1e6 or 16Ki");
  return whole_number(number * *factor, text);
}

std::uint64_t parse_bytes(std::string_view text, std::string_view bare_unit) {
  auto [number, suffix] = split_number(text);
  if (suffix.empty()) suffix = bare_unit;
  const auto factor = suffix.ends_with('B') ? factor_before(suffix, "B") : binary_factor(suffix);
  if (!factor) {
    throw SharedError(in_quotes(text) +
                      " is not a size: kB, MB and GB are decimal; KiB, MiB, K and M are binary");
  }
  return whole_number(number * *factor, text);
}

std::vector<std::uint64_t> parse_shape(std::string_view text) {
  std::vector<std::uint64_t> extents;
  std::uint64_t room = largest_whole;
  for (const std::string& part : split(lower(text), 'x')) {
    extents.push_back(is_digits(part) ? parse_count(part) : 0);
    if (extents.back() == 0) throw SharedError(in_quotes(text) + " is not a shape such as 361x540");
    room /= extents.back();
    if (room == 0) throw SharedError(in_quotes(text) + " has more than 2^53 elements");
  }
  return extents;
}

std::string format_bytes(std::uint64_t bytes) {
  const std::string binary = with_prefix(bytes, 1024), decimal = with_prefix(bytes, 1000);
  return (binary.size() <= decimal.size() ? binary : decimal) + "B";
}

std::string format_count(std::uint64_t count) {
  return count % 1000 == 0 ? std::to_string(count) : with_prefix(count, 1024);
}

std::string format_shape(const std::vector<std::uint64_t>& extents) {
  return fmt::format("{}", fmt::join(extents, "x"));
}

std::string format_figure(double value) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (!(size >= 1e-4 && size < 1e12)) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value,
                     std::max(0, 2 - static_cast<int>(std::floor(std::log10(size)))));
}

std::string format_quantity(double value, std::string_view base_unit) {
  if (base_unit == "1") return format_figure(value);
  if (base_unit == "%") return format_figure(value) + " %";
  const bool time = base_unit == "s";
  const std::vector<const char*> prefixes =
      time ? std::vector{"n", "µ", "m", ""} : std::vector{"", "k", "M", "G", "T", "P", "E"};
  if (time) value *= 1e9;
  std::size_t power = 0;
  for (; std::abs(value) >= 1000 && power + 1 < prefixes.size(); ++power) value /= 1000;
  return fmt::format("{} {}{}", format_figure(value), prefixes[power],
                     base_unit == "1/s" ? "/s" : base_unit);
}

Unit parse_unit(std::string_view text) {
  static const std::map<std::string, double> times = {
      {"s", 1},     {"sec", 1},     {"ms", 1e-3},   {"msec", 1e-3}, {"us", 1e-6},  {"µs", 1e-6},
      {"μs", 1e-6}, {"usec", 1e-6}, {"µsec", 1e-6}, {"ns", 1e-9},   {"nsec", 1e-9}};
  const std::string unit = replace_all(replace_all(text, " ", ""), "/S", "/s");
  if (const auto time = times.find(lower(unit)); time != times.end()) return {"s", time->second};
  if (unit == "%" || unit == "1" || unit == "1/s") return {unit, 1};
  if (const auto factor = factor_before(unit, "B")) return {"B", *factor};
  if (const auto factor = factor_before(unit, "B/s")) return {"B/s", *factor};
  for (const char* bits : {"b/s", "bit/s", "bps"}) {
    if (const auto factor = factor_before(unit, bits)) return {"B/s", *factor / 8};
  }
  for (const char* events : {"/s", "op/s", "ops/s", "msg/s"}) {
    if (const auto factor = factor_before(unit, events)) return {"1/s", *factor};
  }
  throw SharedError(fmt::format(
      "{} is not a unit (letter case matters: GB/s is bytes, Gb/s is bits); valid: {}; {}; {}; %",
      in_quotes(text), unit_examples("s"), unit_examples("B/s"), unit_examples("1/s")));
}

std::string unit_examples(std::string_view base_unit) {
  if (base_unit == "s") return "s, ms, us, ns";
  if (base_unit == "B/s") return "MB/s, GB/s, GiB/s, Gb/s";
  if (base_unit == "1/s") return "1/s, k/s, M/s";
  return base_unit == "B" ? "B, MB, GiB" : std::string(base_unit);
}

}  // namespace shakedown
