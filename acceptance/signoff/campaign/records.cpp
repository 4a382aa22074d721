#include "acceptance/signoff/campaign/records.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <cmath>
#include <ctime>

#include "common/base/text.hpp"
#include "common/contract/ruling.hpp"

namespace shakedown::signoff {
namespace {

using Strings = std::vector<std::string>;
using simdjson::dom::array;
using simdjson::dom::element;
using simdjson::dom::object;

// The others can be most of a file, and signoff has no use for them.
constexpr std::array<std::string_view, 14> wanted_details = {
    "drives", "subtree",  "filesystem",    "mount", "volume",   "cpu_list",     "platform",
    "driver", "switches", "peer_switches", "nic",   "peer_nic", "in_memory_on", "not_mounted_on"};

constexpr std::size_t longest_list = 16384;

template <class Type>
Type read(element json) {
  if constexpr (std::is_same_v<Type, std::string>) {
    return std::string(json.get_string().value());
  } else if constexpr (std::is_same_v<Type, Strings>) {
    Strings texts;
    for (const element item : array(json)) texts.push_back(read<std::string>(item));
    return texts;
  } else if constexpr (std::is_integral_v<Type>) {
    using Limits = std::numeric_limits<Type>;
    return static_cast<Type>(std::clamp<long double>(double(json), Limits::min(), Limits::max()));
  } else {
    return json.get<Type>().value();
  }
}

template <class Type>
std::optional<Type> find(object parent, std::string_view key) try {
  element json;
  return parent[key].get(json) == simdjson::SUCCESS ? std::optional(read<Type>(json))
                                                    : std::nullopt;
} catch (const simdjson::simdjson_error&) {
  throw std::runtime_error("not a record: " + in_quotes(key) + " is of the wrong type");
}

template <class Type>
Type get(object parent, std::string_view key) {
  if (std::optional<Type> found = find<Type>(parent, key)) return std::move(*found);
  throw std::runtime_error("not a record: it has no " + in_quotes(key));
}

template <class Type>
Type get(object parent, std::string_view key, Type otherwise) {
  return find<Type>(parent, key).value_or(std::move(otherwise));
}

std::string text(object parent, std::string_view key) { return get(parent, key, std::string()); }

void add_field(Fields& fields, std::string_view key, element value) {
  if (value.is_number()) fields.set(key, double(value));
  if (value.is_string()) fields.set(key, read<std::string>(value));
}

Fields decode_fields(std::optional<object> json) {
  Fields fields;
  if (!json) return fields;
  fields.reserve(json->size());
  for (const auto [key, value] : *json) add_field(fields, key, value);
  return fields;
}

Axis decode_axis(std::string_view name, object json) {
  const auto kind = get<std::string>(json, "kind");
  if (!contains(names_of(axis_kinds), kind))
    throw std::runtime_error(fmt::format("axis {} is of no known kind", name));
  Axis axis{std::string(name), choose(axis_kinds, kind)};
  axis.defaults = text(json, "defaults");
  axis.choices = get(json, "choices", Strings());
  axis.only_if = text(json, "only_if");
  axis.min = get(json, "min", 0.0);
  axis.max = get(json, "max", axis.max);
  axis.bare_unit = get(json, "bare_unit", axis.bare_unit);
  return axis;
}

Schema decode_schema(object json) {
  Schema schema{.name = get<std::string>(json, "miniapp")};
  for (const auto [name, axis] : get<object>(json, "axes"))
    schema.axes.push_back(decode_axis(name, axis));
  if (const std::optional<array> exclusions = find<array>(json, "exclusions")) {
    for (const object exclusion : *exclusions) {
      schema.exclusions.push_back(
          {get<std::string>(exclusion, "rule"), get<std::string>(exclusion, "reason")});
    }
  }
  schema.observed = get(json, "observed", Strings());
  schema.subject = get(json, "subject", Strings());
  for (const auto [name, metric] : get<object>(json, "metrics")) {
    const bool lower_is_better = get<std::string>(metric, "better") == "lower";
    schema.metrics.push_back({std::string(name), get<std::string>(metric, "unit"),
                              lower_is_better ? Better::lower : Better::higher});
  }
  return schema;
}

std::string declarations_of(object json) {
  std::string all;
  for (const char* key : {"miniapp", "axes", "exclusions", "observed", "subject", "metrics"}) {
    if (element part; json[key].get(part) == simdjson::SUCCESS) all += simdjson::minify(part);
    all += '\n';
  }
  return all;
}

std::vector<Fields> decode_devices(std::optional<array> json) {
  std::vector<Fields> devices;
  if (!json) return devices;
  for (const object entry : *json) {
    const Fields& device = devices.emplace_back(decode_fields(entry));
    const Value* cards = device.find("on_node");
    if (!device.has("host") || !device.has("device") || !device.has("device_id") ||
        (cards != nullptr &&
         !(cards->is_number() && cards->number() >= 0 && cards->number() < 1e9))) {
      throw std::runtime_error(
          "a device needs host, device and device_id, and a count for on_node");
    }
  }
  return devices;
}

RunRecord decode_run(object json) {
  if (const auto format = get<double>(json, "format"); format > result_format) {
    throw SharedError(fmt::format("it is in format {}, and this version reads up to format {}",
                                  format, result_format));
  }
  const Strings hosts = get(json, "hosts", Strings());
  const int ranks = get(json, "ranks", 1), nodes = std::max(1, static_cast<int>(hosts.size()));
  return {.id = get<std::string>(json, "run"),
          .format = get<int>(json, "format"),
          .schema = decode_schema(json),
          .version = text(json, "version"),
          .started = text(json, "started"),
          .note = text(json, "note"),
          .command = get(json, "command", Strings()),
          .hosts = hosts,
          .ranks = ranks,
          .ranks_per_node = get(json, "ranks_per_node", ranks % nodes == 0 ? ranks / nodes : 0),
          .software = decode_fields(find<object>(json, "software")),
          .environment = decode_fields(find<object>(json, "environment")),
          .devices = decode_devices(find<array>(json, "devices"))};
}

// In one pass, since most of a campaign is these.
Statistics decode_statistics(object json) {
  Statistics stats{.unit = {}, .median = NAN, .mean = NAN, .best = NAN, .worst = NAN};
  for (const auto [key, value] : json) {
    if (key == "median") stats.median = double(value);
    if (key == "mean") stats.mean = double(value);
    if (key == "best") stats.best = double(value);
    if (key == "worst") stats.worst = double(value);
    if (key == "p95") stats.p95 = double(value);
    if (key == "p99") stats.p99 = double(value);
    if (key == "unit") stats.unit = read<std::string>(value);
    if (key == "samples") stats.samples = read<std::uint64_t>(value);
    if (key == "ops_per_sample") stats.ops_per_sample = read<std::uint64_t>(value);
  }
  if (std::isnan(stats.median + stats.mean + stats.best + stats.worst))
    throw std::runtime_error("not a record: a metric needs its median, mean, best and worst");
  return stats;
}

Result decode_result(object json) {
  Result result{.parameters = decode_fields(find<object>(json, "case")),
                .subject = decode_fields(find<object>(json, "subject")),
                .labels = get(json, "labels", Strings())};
  if (const std::optional<object> details = find<object>(json, "details")) {
    for (const auto [key, value] : *details) {
      if (contains(wanted_details, key)) add_field(result.details, key, value);
    }
  }
  const auto status = get<std::string_view>(json, "status");
  if (status == "wrong") return result.wrong(text(json, "reason"));
  if (status == "skipped") return result.skip(text(json, "reason"));
  if (status != "verified") throw std::runtime_error(in_quotes(status) + " is not a status");
  std::map<std::string, Statistics> metrics;
  for (const auto [name, stats] : get<object>(json, "metrics"))
    metrics.emplace(name, decode_statistics(stats));
  correct_timer(result.verify(std::move(metrics)));
  return result;
}

// Numbers are slow to print, so it holds their bytes.
std::string key_of(const Case& c) {
  std::string key;
  key.reserve(256);
  for (const auto& [name, value] : c) {
    const double number = value.is_number() ? value.number() : 0;
    key.append(name).append(reinterpret_cast<const char*>(&number), sizeof number);
    if (!value.is_number()) key += value.text();
    key += '\0';
  }
  return key;
}

// Histograms can be most of a file. The parser may read past the end of what this returns.
std::string_view without_number_lists(std::string_view line) {
  thread_local std::string kept;
  kept.clear();
  for (std::size_t at = 0; (at = line.find('[')) != std::string_view::npos;) {
    // A quote after a letter is not escaped and opens no string, so it ends a key.
    const bool after_key = at > 2 && line.substr(at - 2, 2) == "\":" &&
                           std::isalpha(static_cast<unsigned char>(line[at - 3])) != 0;
    kept += line.substr(0, at + 1);
    line.remove_prefix(at + 1);
    const std::string_view list =
        after_key ? line.substr(0, line.substr(0, longest_list).find(']')) : "";
    unsigned char others = 0;  // Without a branch, the compiler takes many bytes at a time.
    for (const char c : list) others |= static_cast<unsigned char>(c - ',') > '9' - ',' ? 1 : 0;
    if (others == 0 && line.substr(list.size()).starts_with(']')) line.remove_prefix(list.size());
  }
  kept.append(line).append(simdjson::SIMDJSON_PADDING, ' ');
  return std::string_view(kept).substr(0, kept.size() - simdjson::SIMDJSON_PADDING);
}

Suspect decode_suspect(object json) {
  return {get<std::string>(json, "kind"),   get<Strings>(json, "hosts"), text(json, "evidence"),
          get(json, "switches", Strings()), find<int>(json, "rail"),     text(json, "device_id")};
}

EndRecord decode_end(object json) {
  const auto name = get<std::string>(json, "result");
  for (const Outcome outcome :
       {Outcome::wrong, Outcome::incomplete, Outcome::fail, Outcome::pass, Outcome::verified}) {
    if (outcome_name(outcome) == name)
      return {outcome, text(json, "error"), get(json, "remarks", Strings()), text(json, "ended")};
  }
  throw std::runtime_error(in_quotes(name) + " is not a result");
}

}  // namespace

std::optional<double> seconds_of(const std::string& time) {
  std::tm parts{};
  if (strptime(time.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) == nullptr) return std::nullopt;
  return static_cast<double>(timegm(&parts));
}

Record parse_record(std::string_view line) try {
  thread_local simdjson::dom::parser parser;
  if (line.starts_with("\ufeff")) line.remove_prefix(3);
  line = without_number_lists(line);
  const object json = parser.parse(line.data(), line.size(), false);
  const auto kind = get<std::string_view>(json, "record");
  Record parsed{get<std::string>(json, "run")};
  if (parsed.run_id == own_run_id) return parsed;
  if (kind == "run") {
    parsed.body = decode_run(json);
    parsed.key = declarations_of(json);
    parsed.states_load = find<int>(json, "ranks_per_node").has_value();
  }
  if (kind == "result")
    parsed.key = key_of(parsed.body.emplace<Result>(decode_result(json)).parameters);
  if (kind == "suspect") parsed.body = decode_suspect(json);
  if (kind == "end") parsed.body = decode_end(json);
  return parsed;
} catch (const simdjson::simdjson_error& error) {
  throw std::runtime_error(std::string("not a record: ") + error.what());
}

}  // namespace shakedown::signoff
