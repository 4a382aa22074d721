#include "pgas_gather/patterns/spatter_file.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "common/arguments/axis.hpp"
#include "common/base/text.hpp"
#include "pgas_gather/patterns/spatter.hpp"

namespace shakedown::pgas {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kernels = "gather scatter gs multigather multiscatter";
constexpr std::string_view keys =
    "kernel pattern delta count wrap pattern-size boundary name seed nruns local-work-size "
    "pattern-gather pattern-scatter delta-gather delta-scatter";

std::string shown(const Json& value) {
  return value.is_structured() ? std::string("an ") + value.type_name() : in_quotes(value.dump());
}

std::uint64_t whole_number(const Json& value, std::string_view name, double least,
                           double most = 0x1p53) {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < least || number > most || number != std::floor(number)) {
    throw SharedError(fmt::format("{} is {}, not a whole number from {:.0f} to {:.0f}", name,
                                  shown(value), least, most));
  }
  return static_cast<std::uint64_t>(number);
}

std::string kernel_of(const Json& entry) {
  const auto kernel = entry.find("kernel");
  if (kernel == entry.end()) return "gather";
  std::string name = kernel->is_string() ? lower(trim(kernel->get<std::string>())) : "";
  if (contains(split(kernels, ' '), name)) return name;
  throw SharedError(fmt::format(
      "kernel is {}, not Gather, Scatter, GS, MultiGather or MultiScatter", shown(*kernel)));
}

std::string pattern_text(const Json& entry, const std::string& key) {
  if (!entry.contains(key)) throw SharedError(fmt::format("it has no \"{}\"", key));
  const Json& pattern = entry[key];
  if (pattern.is_string()) return trim(pattern.get<std::string>());
  if (!pattern.is_array() || pattern.empty()) {
    throw SharedError(key + " is neither a list of indices nor text such as \"UNIFORM:8:1\"");
  }
  std::string text;
  for (const Json& index : pattern) {
    if (!text.empty()) text += ',';
    text += std::to_string(whole_number(index, "an index", 0, largest_index));
  }
  return text;
}

// Spatter keeps the first `pattern-size` indices, and takes each modulo `boundary`.
std::string reshaped(const SpatterPattern& pattern, const Json& entry) {
  const std::uint64_t length =
      whole_number(entry.value("pattern-size", Json(pattern.length())), "pattern-size", 1,
                   static_cast<double>(pattern.length()));
  const std::uint64_t boundary = whole_number(entry.value("boundary", Json(0)), "boundary", 0);
  if (length == pattern.length() && (boundary == 0 || boundary > pattern.largest())) return {};
  const std::vector<Index> offsets = pattern.offsets();
  std::string text;
  for (std::uint64_t i = 0; i < length; ++i) {
    if (i > 0) text += ',';
    text += std::to_string(boundary == 0 ? offsets[i] : offsets[i] % boundary);
  }
  return text;
}

Fields read_entry(const Json& entry) {
  if (!entry.is_object()) throw SharedError(fmt::format("it is {}, not an object", shown(entry)));
  const std::string kernel = kernel_of(entry);
  const std::string text = pattern_text(entry, kernel == "gs" ? "pattern-gather" : "pattern");
  const SpatterPattern pattern(text);
  Fields fields = {{"op", kernel}, {"pattern", text}};
  for (const std::string key : {"delta", "count", "wrap"}) {
    if (entry.contains(key)) fields.set(key, whole_number(entry[key], key, key == "delta" ? 0 : 1));
  }
  if (const std::string list = reshaped(pattern, entry); !list.empty()) fields.set("pattern", list);
  // As in Spatter, a generator's own delta beats the entry's.
  if (const auto delta = pattern.own_delta()) fields.set("delta", *delta);
  return rule_holds(takes_delta, fields) ? fields : fields.only({"op", "pattern", "count", "wrap"});
}

}  // namespace

SpatterFile parse_spatter_file(const std::string& text, const std::string& path) {
  // The library copies nested values by recursion.
  const auto refuse_nesting = [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > 16) throw SharedError(path + ": it is nested too deeply to be Spatter's patterns");
    return true;
  };
  Json entries;
  try {
    entries = Json::parse(text, refuse_nesting);
  } catch (const Json::exception& error) {
    const std::string cause = error.what();  // after "[json.exception.NAME] "
    throw SharedError(
        fmt::format("{} is not JSON: {}", path, cause.substr(cause.find(' ') + 1, 200)));
  }
  if (!entries.is_array() || entries.empty()) {
    throw SharedError(path + R"( has no list of entries, such as [{"pattern": [0, 4, 8]}])");
  }
  if (entries.size() > most_axis_values) {
    throw SharedError(fmt::format("{} has more than {} entries", path, most_axis_values));
  }

  SpatterFile file;
  const std::vector<std::string> known = split(keys, ' ');
  std::size_t pattern_bytes = 0;
  for (const Json& entry : entries) {
    const std::size_t position = file.entries.size() + 1;
    try {
      pattern_bytes += file.entries.emplace_back(read_entry(entry)).text("pattern").size();
      if (pattern_bytes > most_pattern_file_bytes) {
        throw SharedError("written out, the patterns so far are over the limit of 16MiB");
      }
    } catch (const SharedError& error) {
      throw SharedError(
          fmt::format("{}, entry {} of {}: {}", path, position, entries.size(), error.what()));
    }
    for (const auto& item : entry.items()) {
      if (!contains(known, item.key()) && file.unknown_keys.size() < 8) {
        add_once(file.unknown_keys, item.key());
      }
    }
  }
  return file;
}

}  // namespace shakedown::pgas
