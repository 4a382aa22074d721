#include "acceptance/signoff/campaign/records.hpp"

#include <fmt/core.h>

#include <ctime>
#include <nlohmann/json.hpp>

#include "common/base/text.hpp"
#include "common/contract/ruling.hpp"
#include "common/results/json.hpp"

namespace shakedown::signoff {
namespace {

using Strings = std::vector<std::string>;

Schema decode_schema(const Json& json) {
  Schema schema{.name = json.at("miniapp")};
  for (const auto& [name, declared] : json.at("axes").get_ref<const Json::object_t&>()) {
    const std::string kind = declared.at("kind");
    if (!contains(names_of(axis_kinds), kind)) {
      throw std::runtime_error("axis " + name + " is of no known kind");
    }
    Axis& axis = schema.axes.emplace_back(Axis{name, choose(axis_kinds, kind)});
    axis.defaults = declared.value("defaults", "");
    axis.choices = declared.value("choices", Strings());
    axis.only_if = declared.value("only_if", "");
    axis.min = declared.value("min", 0.0);
    axis.max = declared.value("max", axis.max);
    axis.bare_unit = declared.value("bare_unit", axis.bare_unit);
  }
  for (const Json& exclusion : json.value("exclusions", Json::array())) {
    schema.exclusions.push_back({exclusion.at("rule"), exclusion.at("reason")});
  }
  schema.observed = json.value("observed", Strings());
  schema.subject = json.value("subject", Strings());
  for (const auto& [name, metric] : json.at("metrics").get_ref<const Json::object_t&>()) {
    const bool lower_is_better = metric.at("better") == "lower";
    schema.metrics.push_back(
        {name, metric.at("unit"), lower_is_better ? Better::lower : Better::higher});
  }
  return schema;
}

std::vector<Fields> decode_devices(const Json& run) {
  std::vector<Fields> devices;
  for (const Json& entry : run.value("devices", Json::array())) {
    const Fields& device = devices.emplace_back(decode_fields({{"device", entry}}, "device"));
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

RunRecord decode_run(const Json& json) {
  if (json.at("format").get<double>() > result_format) {
    throw SharedError(fmt::format("it is in format {}, and this version reads up to format {}",
                                  json.at("format").dump(), result_format));
  }
  const Strings hosts = json.value("hosts", Strings());
  const int ranks = json.value("ranks", 1), nodes = std::max(1, static_cast<int>(hosts.size()));
  return {.id = json.at("run"),
          .format = json.at("format"),
          .schema = decode_schema(json),
          .version = json.value("version", ""),
          .started = json.value("started", ""),
          .note = json.value("note", ""),
          .command = json.value("command", Strings()),
          .hosts = hosts,
          .ranks = ranks,
          .ranks_per_node = json.value("ranks_per_node", ranks % nodes == 0 ? ranks / nodes : 0),
          .software = decode_fields(json, "software"),
          .environment = decode_fields(json, "environment"),
          .devices = decode_devices(json)};
}

Suspect decode_suspect(const Json& json) {
  Suspect suspect{json.at("kind"), json.at("hosts"), json.value("evidence", ""),
                  json.value("switches", Strings())};
  if (json.contains("rail")) suspect.rail = json.at("rail").get<int>();
  return suspect;
}

EndRecord decode_end(const Json& json) {
  const std::string name = json.at("result");
  for (const Outcome outcome :
       {Outcome::wrong, Outcome::incomplete, Outcome::fail, Outcome::pass, Outcome::verified}) {
    if (outcome_name(outcome) == name) {
      return {outcome, json.value("error", ""), json.value("remarks", Strings()),
              json.value("ended", "")};
    }
  }
  throw std::runtime_error(in_quotes(name) + " is not a result");
}

}  // namespace

std::optional<double> seconds_of(const std::string& time) {
  std::tm parts{};
  if (strptime(time.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) == nullptr) return std::nullopt;
  return static_cast<double>(timegm(&parts));
}

Record parse_record(std::string_view text) {
  try {
    // Copying and freeing are recursive in depth; no record comes near this.
    if (std::count(text.begin(), text.end(), '[') + std::count(text.begin(), text.end(), '{') >
        5000) {
      throw std::runtime_error("not a record: it nests too much");
    }
    const Json json = Json::parse(text);
    const std::string kind = json.at("record");
    Record parsed{json.at("run"), {}};
    if (parsed.run_id == own_run_id) return parsed;
    if (kind == "run") parsed.body = decode_run(json);
    if (kind == "result") correct_timer(parsed.body.emplace<Result>(decode_result(json)));
    if (kind == "suspect") parsed.body = decode_suspect(json);
    if (kind == "end") parsed.body = decode_end(json);
    return parsed;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();  // "[json.exception.parse_error.101] cause"
    throw std::runtime_error("not a record: " + trim(cause.substr(cause.find(']') + 1, 200)));
  }
}

}  // namespace shakedown::signoff
