#include "kokkos_umap/device.hpp"

#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string_view>

#include "common/base/text.hpp"
#include "kokkos_umap/cpus.hpp"
#include "kokkos_umap/gpu_runtime.hpp"
#include "kokkos_umap/kernels/loops.hpp"

namespace shakedown::umap {
namespace {

// While Kokkos starts, it prints to standard output, which is for results; and from version 4 it
// meets a bad flag or a missing GPU with its message and abort(), where we owe exit status 1.
// Far too many threads crash it.
class StartUpGuard {
 public:
  explicit StartUpGuard(bool for_help) {
    if (for_help) std::cout.rdbuf(old_output_);  // After its help, Kokkos 4.7 ends the process.
    struct sigaction action {};
    action.sa_handler = give_up;
    sigaction(SIGABRT, &action, &old_on_abort_);
    sigaction(SIGSEGV, &action, &old_on_crash_);
  }
  StartUpGuard(const StartUpGuard&) = delete;
  StartUpGuard& operator=(const StartUpGuard&) = delete;
  ~StartUpGuard() {
    std::cout.rdbuf(old_output_);
    sigaction(SIGABRT, &old_on_abort_, nullptr);
    sigaction(SIGSEGV, &old_on_crash_, nullptr);
  }
  std::string printed() const { return printed_.str(); }

 private:
  static void give_up(int /*signal*/) {
    constexpr std::string_view message =
        "kokkos_umap: Kokkos could not start; check the --kokkos- flags, the device, and that "
        "there are at most 512 threads\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
    _exit(1);
  }

  std::ostringstream printed_;
  std::streambuf* old_output_ = std::cout.rdbuf(printed_.rdbuf());
  struct sigaction old_on_abort_ = {}, old_on_crash_ = {};
};

void describe_gpu(DeviceFacts& facts) {
  const GpuInUse used = gpu_in_use();
  facts.gpu = facts.visible.at(used.number);
  facts.cache_bytes = used.cache_bytes;
  facts.free_bytes = used.free_bytes;
}

void describe_cpus(DeviceFacts& facts) {
  // The threads' own masks tell the truth, whichever variable or launcher set them.
  std::vector<Cpus> masks(facts.threads);
  Kokkos::parallel_for("read affinity",
                       Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(0, facts.threads),
                       [&](std::size_t thread) { masks[thread] = cpus_of_this_thread(); });
  Kokkos::fence();
  Cpus all;
  for (const Cpus& mask : masks) all |= mask;
  facts.cpus = static_cast<int>(all.count());
  facts.cpu_list = cpu_list(all);
  facts.unbound = facts.cpus > 1 && contains(masks, all);
  facts.task_cpus = facts.cpus;
#ifdef KOKKOS_ENABLE_OPENMP
  facts.task_cpus = std::max(facts.cpus, omp_get_num_procs());
#endif
  facts.cache_bytes = last_level_cache_bytes(all);
}

// Kokkos starts with these counts, and then skips work or overruns an array.
void refuse_bad_thread_count([[maybe_unused]] int threads) {
#ifdef KOKKOS_ENABLE_OPENMP
  if (!std::is_same_v<Space, Kokkos::OpenMP>) return;
  constexpr int most = KOKKOS_VERSION < 40700 ? 512 : INT_MAX;
  if (threads < 1 || threads > most) {
    throw SharedError("Kokkos " + kokkos_version() + " cannot run on " + std::to_string(threads) +
                      " threads; ask for 1 to " + std::to_string(most));
  }
  int granted = 0;
#pragma omp parallel num_threads(threads) reduction(+ : granted)
  ++granted;
  if (granted != threads || omp_get_dynamic() != 0) {
    throw SharedError("Kokkos counts on " + std::to_string(threads) +
                      " threads, and OpenMP may give it fewer; unset OMP_DYNAMIC and "
                      "OMP_THREAD_LIMIT");
  }
#endif
}

}  // namespace

Device::Device(std::vector<std::string> flags, bool show_warnings) {
  // Its warnings repeat ours, at length. The environment's choice stands, if there is one.
  if (!show_warnings) setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);
  heartbeat("looking for GPUs");
  gpus_ = visible_gpus();
  deal_ = deal_gpus(static_cast<int>(gpus_.size()), flags);
  if (deal_.own) flags.push_back("--kokkos-device-id=" + std::to_string(*deal_.own));
  flags.insert(flags.begin(), "kokkos_umap");
  std::vector<char*> arguments(flags.size() + 1);
  std::transform(flags.begin(), flags.end(), arguments.begin(),
                 [](std::string& flag) { return flag.data(); });
  int count = static_cast<int>(flags.size());

  heartbeat("Kokkos::initialize");
  try {
    const StartUpGuard guard(contains(flags, "--kokkos-help"));
    Kokkos::initialize(count, arguments.data());
    greeting_ = guard.printed();
  } catch (const std::exception& error) {
    throw SharedError("Kokkos could not start: " + split(error.what(), '\n').front());
  }
  // Kokkos takes out the flags that it knows, and passes over the others.
  if (count > 1 && !contains(flags, "--kokkos-help")) {
    const std::string unknown = arguments[1];
    Kokkos::finalize();
    throw SharedError("Kokkos " + kokkos_version() + " does not know " + in_quotes(unknown) +
                      "; --kokkos-help lists its flags, which are written as --flag=value");
  }
}

Device::~Device() {
  heartbeat("Kokkos::finalize");
  Kokkos::finalize();
}

DeviceFacts Device::facts() const {
  DeviceFacts facts{.backend = backend_name(),
                    .threads = Space().concurrency(),
                    .on_host = on_host,
                    .visible = gpus_,
                    .deal = deal_};
  refuse_bad_thread_count(facts.threads);
  if (on_host) describe_cpus(facts);
  if (!gpus_.empty()) describe_gpu(facts);
  return facts;
}

std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + "." + std::to_string(KOKKOS_VERSION / 100 % 100) +
         "." + std::to_string(KOKKOS_VERSION % 100);
}

std::string backend_name() { return Space::name(); }

bool is_built_for_gpus() { return !on_host; }

}  // namespace shakedown::umap
