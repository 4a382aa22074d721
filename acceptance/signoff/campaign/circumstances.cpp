#include "acceptance/signoff/campaign/circumstances.hpp"

#include <cstdlib>

#include "acceptance/signoff/campaign/deaths.hpp"
#include "acceptance/signoff/campaign/records.hpp"

namespace shakedown::signoff {
namespace {

bool is_local_rank(const std::string& variable) {
  return glob_matches("*_LOCAL*RANK*", variable) || variable == "FLUX_TASK_LOCAL_ID";
}

void note_launcher(const Fields& environment, Run& run) {
  if (const Value* cluster = environment.find("SLURM_CLUSTER_NAME")) run.cluster = cluster->text();
  if (const Value* list = environment.find("SLURM_STEP_NODELIST")) run.step_hosts = list->text();
  if (const Value* rank = environment.find("PMI_RANK")) run.rank = rank->text();
  if (const Value* size = environment.find("PMI_SIZE")) run.world = size->text();
  if (environment.has("SLURM_STEP_ID")) {
    run.step = environment.only({"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID"}).str();
    run.task = environment.only({"SLURM_PROCID"}).str();
  }
  for (const auto& [name, value] : environment) {
    if (is_local_rank(name)) run.task += ' ' + value.text();
  }
}

std::string network_settings(const Fields& environment) {
  static const std::vector<std::string> names = {"UCX_NET_DEVICES",
                                                 "UCX_TLS",
                                                 "MPIR_CVAR_CH4_OFI_PREF_NIC",
                                                 "MPICH_OFI_NIC_POLICY",
                                                 "MPICH_OFI_NIC_MAPPING",
                                                 "FI_PROVIDER",
                                                 "I_MPI_FABRICS",
                                                 "OMPI_MCA_pml",
                                                 "OMPI_MCA_btl"};
  return environment.only(names).str();
}

void note_storage(const Result& result, Run& run) {
  run.storage = result.details.only({"filesystem", "mount"});
  if (run.storage.has("filesystem")) run.filesystem = run.storage.text("filesystem");
  if (run.storage.has("mount")) run.mount = run.storage.text("mount");
  run.volume = result.details.has("volume") ? result.details.text("volume") : run.mount;
  if (result.details.has("subtree")) run.subtree = result.details.text("subtree");
  if (const Value* hosts = result.details.find("in_memory_on"))
    run.off_disk.set("in-memory", *hosts);
  if (const Value* hosts = result.details.find("not_mounted_on"))
    run.off_disk.set("not-mounted", *hosts);
}

}  // namespace

Run circumstances_of(const RunRecord& run) {
  Run facts;
  facts.ranks_per_node = std::max(0, run.ranks_per_node);
  facts.started = facts.ended = seconds_of(run.started).value_or(0);
  facts.miniapp = run.schema.name;
  note_launcher(run.environment, facts);
  facts.tasks = run.ranks == 1 ? std::max(1, run.ranks_per_node) : 0;
  for (const auto& [name, value] : run.environment.only({"OMP_NUM_THREADS", "KOKKOS_NUM_THREADS"}))
    facts.threads_set = std::max(1ULL, std::strtoull(value.text().c_str(), nullptr, 10));
  facts.folder = folder_of(run);
  if (run.ranks > 1) facts.network = network_settings(run.environment);
  return facts;
}

void note_circumstances(const Result& result, Run& run) {
  run.has_results = true;
  if (run.storage.empty() && result.subject.has("path")) note_storage(result, run);
  if (result.details.has("cpu_list")) run.cpu_list = result.details.text("cpu_list");
}

void add_drives(const Result& result, Names& spellings, Run& run) {
  if (!result.details.has("drives") || run.hosts.empty()) return;
  const Value* host = result.subject.find("host");
  run.drives[host != nullptr ? spellings.id(host->text()) : run.hosts.front()] =
      result.details.text("drives");
}

std::vector<std::pair<std::string, std::string>> software_of(const RunRecord& run) {
  std::vector<std::pair<std::string, std::string>> software = {{"version", run.version}};
  for (const auto& [name, value] : run.software) software.emplace_back(name, value.text());
  for (const auto& [name, value] : run.environment) {
    const bool of_launch = name.starts_with("SLURM_") || is_local_rank(name) ||
                           name.starts_with("PMI_") || name == "PWD";
    if (!of_launch || name == "SLURM_CLUSTER_NAME") software.emplace_back(name, value.text());
  }
  return software;
}

}  // namespace shakedown::signoff
