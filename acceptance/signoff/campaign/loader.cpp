#include "acceptance/signoff/campaign/loader.hpp"

#include <fmt/core.h>

#include <numeric>
#include <tuple>
#include <utility>

#include "acceptance/signoff/campaign/record_stream.hpp"
#include "acceptance/signoff/campaign/versions.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/contract/contract.hpp"
#include "common/results/json.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

struct VersionIndex {
  Version version;
  Names cases = {}, subjects = {};
};

struct RunState {
  VersionIndex* index = nullptr;
  std::size_t file = 0;
  std::string started, step, task;  // the last two are empty outside srun
  // A second copy of a run must repeat these lines, and may go on where the first was cut short.
  std::vector<std::size_t> line_hashes = {};
  std::size_t next_line = 0;
  std::optional<EndRecord> end = {};
  bool wrong = false;
};

// Empty if a miniapp could have written these figures.
std::string fault_in_figures(const Schema& schema, const Result& result) {
  for (const auto& [name, stats] : result.metrics) {
    const Metric* metric = schema.metric(name);
    if (metric == nullptr) continue;
    if (stats.unit != metric->unit) {
      return fmt::format("{} is in {}, and not in {}", name, in_quotes(stats.unit), metric->unit);
    }
    if (stats.samples == 0) return name + " has no samples";
    for (const std::string_view stat : statistic_names) {
      if (stats.get(stat).value_or(1) <= 0) return fmt::format("{} {} is not above 0", stat, name);
    }
  }
  return {};
}

std::vector<double> flatten_figures(const Schema& schema, const Result& result) {
  std::vector<double> figures;
  for (std::size_t i = schema.metrics.size(); i-- > 0;) {
    const auto found = result.metrics.find(schema.metrics[i].name);
    if (found == result.metrics.end()) continue;
    if (figures.empty()) figures.resize((i + 1) * statistic_names.size(), NAN);
    for (std::size_t stat = 0; stat < statistic_names.size(); ++stat) {
      figures[i * statistic_names.size() + stat] =
          found->second.get(statistic_names[stat]).value_or(NAN);
    }
  }
  return figures;
}

class Loader {
 public:
  Loader(const std::vector<std::string>& files, const Roster& roster)
      : roster_(roster), faults_(files.size()), has_lines_(files.size()) {
    campaign_.files = files;
    for (const std::string& name : roster.names()) campaign_.hosts.id(name);
  }

  void add(std::size_t file, const Line& line) {
    has_lines_[file] = true;
    const std::string fault = line.fault.empty() ? add_record(file, line) : line.fault;
    if (!fault.empty() && faults_[file].empty()) {
      faults_[file] = fmt::format("{}, line {}: {}", campaign_.files[file], line.number, fault);
    }
  }

  Campaign finish() {
    list_damage();
    const std::vector<Id> launch_of_run = number_launches();
    for (auto& [name, indexes] : indexes_) {
      std::vector<Version> versions;
      for (auto& [declarations, index] : indexes) versions.push_back(std::move(index.version));
      App& app = campaign_.apps[name] = merge_versions(std::move(versions));
      for (Series& series : app.series) {
        for (Reading& reading : series.readings) reading.launch = launch_of_run[reading.run];
        std::stable_sort(series.readings.begin(), series.readings.end(),
                         [](const Reading& a, const Reading& b) {
                           return std::tie(a.identity, a.launch) < std::tie(b.identity, b.launch);
                         });
      }
    }
    return std::move(campaign_);
  }

 private:
  Id host_id(const std::string& name) { return campaign_.hosts.id(roster_.spelling(name)); }

  // Returns what is amiss with the record, if anything.
  std::string add_record(std::size_t file, const Line& line) {
    const auto& [run_id, body] = line.record;
    if (std::holds_alternative<std::monostate>(body)) return {};
    const auto* header = std::get_if<RunRecord>(&body);
    const auto* result = std::get_if<Result>(&body);
    if (header != nullptr && !campaign_.run_ids.find(run_id)) add_run(file, *header);
    const std::optional<Id> id = campaign_.run_ids.find(run_id);
    if (!id) {
      if (result != nullptr && result->status == Status::wrong) {
        campaign_.wrong_answers.push_back(campaign_.files[file] + ": " + result->reason);
      }
      return fmt::format("the record of run {} does not come before it", in_quotes(run_id));
    }

    RunState& run = runs_[*id];
    if (header != nullptr) run.next_line = 0;
    if (const std::size_t position = run.next_line++; position < run.line_hashes.size()) {
      if (run.line_hashes[position] == line.hash) return {};
      throw SharedError(fmt::format("{}, line {}: run {} is also in {}, with different records",
                                    campaign_.files[file], line.number, in_quotes(run_id),
                                    campaign_.files[run.file]));
    }
    run.line_hashes.push_back(line.hash);
    if (const auto* end = std::get_if<EndRecord>(&body)) run.end = *end;
    if (const auto* suspect = std::get_if<Suspect>(&body)) {
      for (std::string& host : campaign_.suspects.emplace_back(*suspect).hosts) {
        host = campaign_.hosts[host_id(host)];
      }
    }
    return result == nullptr ? "" : add_result(*id, *result);
  }

  VersionIndex& index_for(const Schema& schema, const std::string& file_name) {
    RunRecord bare;
    bare.schema = schema;
    return indexes_[schema.name]
        .try_emplace(to_json(bare), VersionIndex{{App{schema}, file_name}})
        .first->second;
  }

  void add_run(std::size_t file, const RunRecord& run) {
    VersionIndex& index = index_for(run.schema, campaign_.files[file]);
    campaign_.run_ids.id(run.id);
    std::vector<Id>& hosts = campaign_.hosts_of_run.emplace_back();
    for (const std::string& host : run.hosts) hosts.push_back(host_id(host));
    const Fields& environment = run.environment;
    const Fields step = environment.only({"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID"});
    runs_.push_back({&index, file, run.started, step.has("SLURM_STEP_ID") ? step.str() : "",
                     environment.only({"SLURM_PROCID"}).str()});

    ++index.version.app.runs;
    if (!run.note.empty()) campaign_.notes.insert(run.note);
    if (!run.started.empty()) campaign_.start_times.insert(run.started);
    const auto record = [&](const std::string& name, const Value& value) {
      index.version.app.software[name][value.text()].insert(hosts.begin(), hosts.end());
    };
    record("version", run.version);
    for (const auto& [name, value] : run.software) record(name, value);
    for (const auto& [name, value] : environment) {
      if (!name.starts_with("SLURM_") || name == "SLURM_CLUSTER_NAME") record(name, value);
    }
  }

  Id subject_id(VersionIndex& index, const Fields& with_ranks) {
    App& app = index.version.app;
    Fields fields = with_ranks.only(app.schema.subject);
    const Id id = index.subjects.id(fields.str());
    if (id < app.subjects.size()) return id;
    std::vector<Id> hosts;
    for (const char* key : {"host", "peer"}) {
      if (fields.has(key)) add_once(hosts, host_id(fields.text(key)));
    }
    const Id identity = app.identities.id(subject_identity(app.schema, fields));
    app.subjects.push_back({std::move(fields), identity, std::move(hosts)});
    return id;
  }

  std::string add_result(Id run_id, const Result& result) {
    RunState& run = runs_[run_id];
    App& app = run.index->version.app;
    if (std::string fault = fault_in_figures(app.schema, result); !fault.empty()) return fault;
    const Id series = run.index->cases.id(result.parameters.str());
    if (series == app.series.size()) app.series.push_back({result.parameters});
    const Id subject = subject_id(*run.index, result.subject);
    app.series[series].readings.push_back({.series = series,
                                           .subject = subject,
                                           .identity = app.subjects[subject].identity,
                                           .run = run_id,
                                           .stated_series = series,
                                           .reason = campaign_.texts.id(result.reason),
                                           .labels = campaign_.texts.id(join(result.labels, ",")),
                                           .status = result.status,
                                           .figures = flatten_figures(app.schema, result)});
    ++campaign_.counts[result.status];
    // A device's software is known only once the device has been opened.
    for (const char* key : {"platform", "driver"}) {
      if (!result.details.has(key)) continue;
      const std::vector<Id>& hosts = app.subjects[subject].hosts;
      app.software[key][result.details.text(key)].insert(hosts.begin(), hosts.end());
    }
    if (result.status == Status::wrong && !std::exchange(run.wrong, true)) {
      campaign_.wrong_answers.push_back(
          fmt::format("{} {}, {}: {}", app.schema.name, app.schema.display(result.parameters),
                      describe_subject(result.subject), result.reason));
    }
    return {};
  }

  void list_damage() {
    for (const RunState& run : runs_) {
      const std::string& file = campaign_.files[run.file];
      if (!run.end) {
        campaign_.damage.push_back(file + " has no end record: the run was killed, or is running");
      } else if (!run.end->error.empty()) {
        campaign_.damage.push_back(file + ": the run stopped early: " + run.end->error);
      }
      if (run.end && run.end->outcome == Outcome::wrong && !run.wrong) {
        campaign_.wrong_answers.push_back(file + ": the run ended WRONG");
      }
    }
    for (std::size_t file = 0; file < faults_.size(); ++file) {
      if (!has_lines_[file]) campaign_.damage.push_back(campaign_.files[file] + " is empty");
      if (!faults_[file].empty()) campaign_.damage.push_back(faults_[file]);
    }
  }

  // The tasks of an srun step are one launch. If each task runs a miniapp several times in turn,
  // their first runs are one launch, their second runs another.
  std::vector<Id> number_launches() {
    std::vector<Id> order(runs_.size()), launch_of_run(runs_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](Id a, Id b) { return runs_[a].started < runs_[b].started; });
    Names launches;
    std::map<std::string, int> turns;
    for (const Id id : order) {
      const RunState& run = runs_[id];
      App& app = run.index->version.app;
      const std::string step = app.schema.name + ' ' + run.step;
      const int turn = run.task.empty() ? 0 : turns[step + ' ' + run.task]++;
      const Id known = launches.size();
      launch_of_run[id] = launches.id(run.step.empty() ? fmt::format("run {}", id)
                                                       : fmt::format("{} turn {}", step, turn));
      app.launches += launches.size() - known;
    }
    return launch_of_run;
  }

  const Roster& roster_;
  Campaign campaign_;
  std::map<std::string, std::map<std::string, VersionIndex>> indexes_;  // by miniapp, declarations
  std::vector<RunState> runs_;
  std::vector<std::string> faults_;  // the first in each file
  std::vector<bool> has_lines_;
};

}  // namespace

Campaign load_campaign(const std::vector<std::string>& files, const Roster& roster) {
  Loader loader(files, roster);
  for_each_line(files, [&](std::size_t file, const Line& line) { loader.add(file, line); });
  return loader.finish();
}

}  // namespace shakedown::signoff
