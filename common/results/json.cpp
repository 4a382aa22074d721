#include "common/results/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace shakedown {
namespace {

using Json = nlohmann::ordered_json;

Json encode(double number) {
  const bool whole = std::abs(number) <= 0x1p53 && number == std::trunc(number);
  return whole ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

Json encode(const Fields& fields) {
  Json object = Json::object();
  for (const auto& [key, value] : fields) {
    object[key] = value.is_number() ? encode(value.number()) : Json(value.text());
  }
  return object;
}

std::string line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

std::string record(const char* kind, const std::string& run_id, const Json& body) {
  Json whole = {{"record", kind}, {"run", run_id}};
  whole.update(body);
  return line(whole);
}

Fields decode_fields(const Json& object) {
  Fields fields;
  for (const auto& [name, value] : object.items()) {
    if (value.is_number()) fields.set(name, value.get<double>());
    if (value.is_string()) fields.set(name, value.get<std::string>());
  }
  return fields;
}

Statistics decode_statistics(const Json& json) {
  Statistics stats{json.at("unit"),   json.at("samples"), json.at("ops_per_sample"),
                   json.at("median"), json.at("mean"),    json.at("best"),
                   json.at("worst")};
  if (json.contains("p95")) stats.p95 = json.at("p95").get<double>();
  if (json.contains("p99")) stats.p99 = json.at("p99").get<double>();
  return stats;
}

}  // namespace

std::string to_json(const RunRecord& run) {
  Json axes = Json::object(), exclusions = Json::array(), metrics = Json::object();
  for (const Axis& axis : run.schema.axes) {
    Json& declared =
        axes[axis.name] = {{"kind", name_of(axis_kinds, axis.kind)}, {"defaults", axis.defaults}};
    if (!axis.choices.empty()) declared["choices"] = axis.choices;
    if (!axis.only_if.empty()) declared["only_if"] = axis.only_if;
    if (axis.kind == AxisKind::bytes) declared["bare_unit"] = axis.bare_unit;
    if (contains(std::array{AxisKind::bytes, AxisKind::count, AxisKind::real}, axis.kind))
      declared.update({{"min", encode(axis.min)}, {"max", encode(axis.max)}});
  }
  const Json devices = each_of(run.devices, [](const Fields& device) { return encode(device); });
  for (const Exclusion& exclusion : run.schema.exclusions) {
    exclusions.push_back({{"rule", exclusion.rule}, {"reason", exclusion.reason}});
  }
  for (const Metric& metric : run.schema.metrics) {
    metrics[metric.name] = {{"unit", metric.unit},
                            {"better", metric.better == Better::lower ? "lower" : "higher"}};
  }
  return record("run", run.id,
                {{"format", run.format},
                 {"miniapp", run.schema.name},
                 {"version", run.version},
                 {"started", run.started},
                 {"command", run.command},
                 {"ranks", run.ranks},
                 {"ranks_per_node", run.ranks_per_node},
                 {"hosts", run.hosts},
                 {"devices", devices},
                 {"note", run.note},
                 {"software", encode(run.software)},
                 {"environment", encode(run.environment)},
                 {"axes", axes},
                 {"exclusions", exclusions},
                 {"observed", run.schema.observed},
                 {"subject", run.schema.subject},
                 {"metrics", metrics}});
}

std::string to_json(const std::string& run_id, const Result& result) {
  Json json = {{"case", encode(result.parameters)},
               {"subject", encode(result.subject)},
               {"status", status_name(result.status)},
               {"labels", result.labels},
               {"details", encode(result.details)}};
  for (const auto& [name, values] : result.detail_lists)
    json["details"][name] = each_of(values, [](double value) { return encode(value); });
  if (result.status != Status::verified) json["reason"] = result.reason;
  if (result.status == Status::verified) json["metrics"] = Json::object();
  for (const auto& [name, stats] : result.metrics) {
    Json& metric = json["metrics"][name] = {
        {"unit", stats.unit}, {"samples", stats.samples}, {"ops_per_sample", stats.ops_per_sample}};
    for (const std::string_view stat : statistic_names) {
      if (const auto figure = stats.get(stat)) metric[std::string(stat)] = *figure;
    }
  }
  return record("result", run_id, json);
}

std::string to_json(const std::string& run_id, const Suspect& suspect) {
  Json json = {{"kind", suspect.kind}, {"hosts", suspect.hosts}, {"evidence", suspect.evidence}};
  if (!suspect.switches.empty()) json["switches"] = suspect.switches;
  if (suspect.rail) json["rail"] = *suspect.rail;
  if (!suspect.device_id.empty()) json["device_id"] = suspect.device_id;
  return record("suspect", run_id, json);
}

std::string to_json(const std::string& run_id, const Verdict& verdict) {
  const auto or_null = [](std::optional<double> number) { return number ? Json(*number) : Json(); };
  return record("verdict", run_id,
                {{"id", verdict.id},
                 {"verdict", ruling_name(verdict.ruling)},
                 {"measured", or_null(verdict.measured)},
                 {"limit", verdict.limit},
                 {"unit", verdict.unit},
                 {"margin", or_null(verdict.margin)},
                 {"matches", verdict.matches},
                 {"worst_case", encode(verdict.worst_case)},
                 {"worst_subject", encode(verdict.worst_subject)},
                 {"labels", verdict.labels},
                 {"reason", verdict.reason}});
}

std::string to_json(const std::string& run_id, const EndRecord& end) {
  Json json = {{"result", outcome_name(end.outcome)}};
  if (!end.error.empty()) json["error"] = end.error;
  if (!end.remarks.empty()) json["remarks"] = end.remarks;
  if (!end.ended.empty()) json["ended"] = end.ended;
  return record("end", run_id, json);
}

std::string planned_case_json(const Case& planned, const std::vector<std::string>& clause_ids) {
  return line({{"record", "case"}, {"case", encode(planned)}, {"clauses", clause_ids}});
}

Result parse_result(std::string_view line) {
  const Json json = Json::parse(line);
  Result result{.parameters = decode_fields(json.at("case")),
                .subject = decode_fields(json.at("subject")),
                .labels = json.at("labels"),
                .details = decode_fields(json.at("details"))};
  for (const auto& [name, list] : json.at("details").items()) {
    if (list.is_array()) list.get_to(result.detail_lists[name]);
  }
  if (json.at("status") == "wrong") return result.wrong(json.at("reason"));
  if (json.at("status") == "skipped") return result.skip(json.at("reason"));
  for (const auto& [name, stats] : json.at("metrics").items())
    result.metrics.emplace(name, decode_statistics(stats));
  return result.verify(result.metrics);
}

}  // namespace shakedown
