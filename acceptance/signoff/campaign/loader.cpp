#include "acceptance/signoff/campaign/loader.hpp"

#include <fmt/core.h>

#include <tuple>
#include <utility>

#include "acceptance/signoff/campaign/fabric.hpp"
#include "acceptance/signoff/campaign/identity.hpp"
#include "acceptance/signoff/campaign/launches.hpp"
#include "acceptance/signoff/campaign/record_stream.hpp"
#include "acceptance/signoff/campaign/sightings.hpp"
#include "acceptance/signoff/campaign/versions.hpp"
#include "common/base/text.hpp"
#include "common/results/json.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

struct VersionIndex {
  Version version;
  Names cases = {}, subjects = {};
  std::map<std::string, Fields> devices = {};
};

struct RunState {
  VersionIndex* index = nullptr;
  // A second copy of a run must repeat these lines, and may go on where the first was cut short.
  std::vector<std::size_t> line_hashes = {};
  std::size_t next_line = 0;
  std::optional<EndRecord> end = {};
  bool wrong = false;
  std::vector<const Fields*> shown = {};  // the devices that it lists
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

std::valarray<double> flatten_figures(const Schema& schema, const Result& result) {
  std::valarray<double> figures;
  for (std::size_t i = schema.metrics.size(); i-- > 0;) {
    const auto found = result.metrics.find(schema.metrics[i].name);
    if (found == result.metrics.end()) continue;
    if (figures.size() == 0) figures.resize((i + 1) * statistic_names.size(), NAN);
    for (std::size_t stat = 0; stat < statistic_names.size(); ++stat) {
      figures[i * statistic_names.size() + stat] =
          found->second.get(statistic_names[stat]).value_or(NAN);
    }
  }
  return figures;
}

// Whether a result with no host of its own was measured on a disk that only its one node has.
bool on_own_disk(const Result& result) {
  constexpr std::array local = {"ext2", "ext3", "ext4",    "xfs",   "btrfs",
                                "f2fs", "zfs",  "overlay", "tmpfs", "ramfs"};
  const Value *nodes = result.parameters.find("nodes"), *type = result.details.find("filesystem");
  return nodes != nullptr && nodes->text() == "1" &&
         (type == nullptr || contains(local, type->text()));
}

// Puts hosts for spellings in all that one version measured, and so tells its subjects apart.
void name_hosts(VersionIndex& index, const Identities& identities, const Names& spellings) {
  App& app = index.version.app;
  const auto rename = [&](Fields& fields, const char* key) {
    const Id host = identities.of_spelling[*spellings.find(fields.text(key))];
    fields.set(key, identities.hosts.names[host]);
    return host;
  };
  for (Subject& subject : app.subjects) {
    for (const char* key : {"host", "peer"}) {
      if (subject.fields.has(key)) add_once(subject.hosts, rename(subject.fields, key));
    }
    subject.rail = rail_in(subject.fields);
    subject.identity = app.identities.id(subject_identity(app.schema, subject.fields));
  }
  for (Series& series : app.series) {
    for (Reading& reading : series.readings)
      reading.identity = app.subjects[reading.subject].identity;
  }
  for (auto& [text, device] : index.devices) {
    const Id host = rename(device, "host");
    app.devices.emplace(host, device);
  }
  for (auto& [name, values] : app.software) {
    for (auto& [value, hosts] : values) {
      for (const Id spelling : std::exchange(hosts, {}))
        hosts.insert(identities.of_spelling[spelling]);
    }
  }
}

// Until finish(), hosts are numbered by spelling.
class Loader {
 public:
  Loader(const std::vector<std::string>& files, const Roster& roster)
      : roster_(roster), faults_(files.size()), has_lines_(files.size()) {
    campaign_.files = files;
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
    number_launches(campaign_.runs);
    const Identities identities = identify_hosts(roster_, spellings_, ran_);
    campaign_.hosts = identities.hosts;
    campaign_.domains = identities.domains;
    campaign_.fabric = cabling_.fabric(identities.of_spelling);
    for (Run& run : campaign_.runs) {
      std::set<Id> hosts;
      for (const Id spelling : run.hosts) hosts.insert(identities.of_spelling[spelling]);
      run.hosts.assign(hosts.begin(), hosts.end());
    }
    for (Suspect& suspect : campaign_.suspects) {
      for (std::string& name : suspect.hosts)
        name = identities.hosts.names[identities.of_spelling[spellings_.id(name)]];
    }
    for (auto& [name, indexes] : indexes_) {
      std::vector<Version> versions;
      for (auto& [declarations, index] : indexes) {
        name_hosts(index, identities, spellings_);
        versions.push_back(std::move(index.version));
      }
      App& app = campaign_.apps[name] = merge_versions(std::move(versions));
      link_device_names(app);
      link_folders(app, campaign_.runs);
      for (const Subject& subject : app.subjects)
        campaign_.hosts.place(subject.fields, subject.hosts);
      for (Series& series : app.series) {
        for (Reading& reading : series.readings)
          reading.launch = campaign_.runs[reading.run].launch;
        std::stable_sort(series.readings.begin(), series.readings.end(),
                         [](const Reading& a, const Reading& b) {
                           return std::tie(a.identity, a.launch) < std::tie(b.identity, b.launch);
                         });
      }
    }
    mark_devices_gone();
    account_for_launches(campaign_);
    note_missing_rails(campaign_);
    return std::move(campaign_);
  }

 private:
  Id host_id(const std::string& name) { return *ran_.insert(spellings_.id(name)).first; }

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
                                    campaign_.runs[*id].file));
    }
    run.line_hashes.push_back(line.hash);
    if (const auto* end = std::get_if<EndRecord>(&body)) run.end = *end;
    if (const auto* suspect = std::get_if<Suspect>(&body)) {
      for (const std::string& host : campaign_.suspects.emplace_back(*suspect).hosts)
        spellings_.id(host);
    }
    return result == nullptr ? "" : add_result(*id, *result);
  }

  VersionIndex& index_for(const Schema& schema, const std::string& file_name) {
    RunRecord bare;
    bare.schema = schema;
    // A node's own disk is that node's.
    if (!contains(schema.subject, "host"))
      bare.schema.subject.insert(bare.schema.subject.begin(), "host");
    return indexes_[schema.name]
        .try_emplace(to_json(bare), VersionIndex{{App{bare.schema}, file_name}})
        .first->second;
  }

  void add_run(std::size_t file, const RunRecord& run) {
    VersionIndex& index = index_for(run.schema, campaign_.files[file]);
    campaign_.run_ids.id(run.id);
    std::vector<Id> hosts;
    for (const std::string& host : run.hosts) hosts.push_back(host_id(host));
    const Fields& environment = run.environment;
    const Value* cluster = environment.find("SLURM_CLUSTER_NAME");
    Run& facts = campaign_.runs.emplace_back();
    facts.hosts = hosts;
    facts.ranks_per_node = std::max(0, run.ranks_per_node);
    facts.started = facts.ended = seconds_of(run.started).value_or(0);
    facts.miniapp = run.schema.name;
    facts.file = campaign_.files[file];
    if (cluster != nullptr) facts.cluster = cluster->text();
    const Fields step = environment.only({"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID"});
    if (step.has("SLURM_STEP_ID")) facts.step = step.str();
    facts.task = environment.only({"SLURM_PROCID"}).str();
    if (const Value* list = environment.find("SLURM_STEP_NODELIST"))
      facts.step_hosts = list->text();
    facts.tasks = run.ranks == 1 ? std::max(1, run.ranks_per_node) : 0;
    runs_.push_back({&index});

    for (const Fields& device : run.devices)
      runs_.back().shown.push_back(add_device(index, device));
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

  // Which task was dealt a device says nothing about a campaign.
  const Fields* add_device(VersionIndex& index, const Fields& seen) {
    Fields device = seen.only(index.version.app.schema.keys());
    device = merged(device, seen.only({"host", "device", "device_id", "on_node"}));
    host_id(device.text("host"));
    return &index.devices.emplace(device.str(), device).first->second;
  }

  // After name_hosts.
  void mark_devices_gone() {
    std::map<std::pair<std::string, Id>, Sightings> by_miniapp_and_host;
    for (Id id = 0; id < runs_.size(); ++id) {
      const Run& run = campaign_.runs[id];
      if (run.hosts.empty()) continue;
      for (const Fields* device : runs_[id].shown) {
        by_miniapp_and_host[{run.miniapp, run.hosts.front()}][run.launch].emplace(
            device->only({"device", "device_id"}).str(), *device);
      }
    }
    for (const auto& [key, sightings] : by_miniapp_and_host) {
      for (const Fields& device : devices_dropped(sightings)) {
        campaign_.dropouts.push_back(
            describe_subject(device.only({"host", "device", "device_id"})) +
            " dropped out of a launch of " + key.first);
      }
      for (Fields& device : devices_gone(sightings))
        campaign_.apps.at(key.first).devices.emplace(key.second, device.set("gone", 1));
    }
  }

  Id subject_id(VersionIndex& index, const Run& run, const Result& result) {
    App& app = index.version.app;
    Fields fields = result.subject.only(app.schema.subject);
    if (!fields.has("host") && run.hosts.size() == 1 && on_own_disk(result))
      fields = fields.set("host", spellings_[run.hosts[0]]).only(app.schema.subject);
    // A run may list no devices, but a device that has any result was seen.
    if (fields.has("host") && fields.has("device") && fields.has("device_id"))
      add_device(index, merged(fields, result.parameters.only(app.schema.observed)));
    const Id id = index.subjects.id(fields.str());
    if (id < app.subjects.size()) return id;
    for (const auto& [key, name] : fields.only({"host", "peer"})) host_id(name.text());
    app.subjects.push_back({std::move(fields)});
    return id;
  }

  Id remark_id(const Result& result) {
    const Id id = remarks_.id(result.reason + '\n' + join(result.labels, "\n"));
    if (id == campaign_.remarks.size()) campaign_.remarks.push_back({result.reason, result.labels});
    return id;
  }

  std::string add_result(Id run_id, const Result& result) {
    RunState& run = runs_[run_id];
    App& app = run.index->version.app;
    if (std::string fault = fault_in_figures(app.schema, result); !fault.empty()) return fault;
    const Id series = run.index->cases.id(result.parameters.str());
    if (series == app.series.size()) app.series.push_back({result.parameters});
    const Id subject = subject_id(*run.index, campaign_.runs[run_id], result);
    Run& facts = campaign_.runs[run_id];
    facts.has_results = true;
    if (result.details.has("filesystem")) facts.filesystem = result.details.text("filesystem");
    if (result.details.has("mount")) facts.mount = result.details.text("mount");
    cabling_.add(result, facts.started, spellings_);
    app.series[series].readings.push_back(
        {.series = series,
         .subject = subject,
         .run = run_id,
         .stated_series = series,
         .remark = remark_id(result),
         .samples =
             static_cast<std::uint32_t>(std::min<std::uint64_t>(result.samples(), UINT32_MAX)),
         .status = result.status,
         .figures = flatten_figures(app.schema, result)});
    ++campaign_.counts[result.status];
    // A device's software is known only once the device has been opened.
    for (const char* key : {"platform", "driver"}) {
      if (!result.details.has(key) || !result.subject.has("host")) continue;
      app.software[key][result.details.text(key)].insert(host_id(result.subject.text("host")));
    }
    if (result.status == Status::wrong && !std::exchange(run.wrong, true)) {
      campaign_.wrong_answers.push_back(
          fmt::format("{} {}, {}: {}", app.schema.name, app.schema.display(result.parameters),
                      describe_subject(result.subject), result.reason));
    }
    return {};
  }

  void list_damage() {
    for (Id id = 0; id < runs_.size(); ++id) {
      const RunState& run = runs_[id];
      Run& facts = campaign_.runs[id];
      const std::string& file = facts.file;
      if (!run.end) {
        facts.damage = file + " has no end record: the run was killed, or is running";
      } else if (!run.end->error.empty()) {
        facts.damage = file + ": the run stopped early: " + run.end->error;
      }
      if (run.end && facts.started > 0)
        facts.ended = seconds_of(run.end->ended).value_or(facts.started);
      if (run.end && run.end->outcome == Outcome::wrong && !run.wrong) {
        campaign_.wrong_answers.push_back(file + ": the run ended WRONG");
      }
    }
    for (std::size_t file = 0; file < faults_.size(); ++file) {
      if (!has_lines_[file]) campaign_.damage.push_back(campaign_.files[file] + " is empty");
      if (!faults_[file].empty()) campaign_.damage.push_back(faults_[file]);
    }
  }

  const Roster& roster_;
  Campaign campaign_;
  Names spellings_, remarks_;
  std::set<Id> ran_;
  Cabling cabling_;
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
