// A run from start to end: flags, cases, measuring, and each way of ending.
#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "common/arguments/command_line.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/base/version.hpp"
#include "common/run/host.hpp"
#include "common/run/run_state.hpp"
#include "common/run/watchdog.hpp"

namespace shakedown {
namespace {

using namespace std::chrono_literals;
using State = Run::State;

constexpr double finalize_timeout_seconds = 10;

void complain(const State& state, const std::string& message) {
  std::string text = state.miniapp.interface.schema.name + ": ";
  for (const std::string& line : split(trim(message), '\n')) text += printable(line) + '\n';
  tell(text);
}

// Runs `action` on rank 0. Every rank gets its text, or throws its error.
std::string on_root(Job& job, const std::function<std::string()>& action) {
  std::string reply;
  try {
    if (job.rank() == 0) reply = '+' + action();
  } catch (const std::exception& error) {
    reply = std::string("!") + error.what();
  }
  reply = job.broadcast(reply);
  if (reply[0] == '!') throw SharedError(reply.substr(1));
  return reply.substr(1);
}

Fields software_of(const Miniapp& miniapp) {
  Fields software = build_software();
  for (const auto& [name, value] : miniapp.software()) software.set(name, value);
  return software;
}

std::string version_text(const Miniapp& miniapp) {
  std::string text = fmt::format("{} {}\n", miniapp.interface.schema.name, version());
  for (const auto& [name, value] : software_of(miniapp)) text += wrap(name + ": " + value.text());
  return text;
}

RunRecord describe_run(const State& state, const Job& job) {
  std::random_device random;
  RunRecord run{.id = fmt::format("{:08x}{:08x}", random(), random()),
                .schema = state.miniapp.interface.schema,
                .version = version(),
                .started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
                .note = state.settings.note,
                .command = state.settings.command,
                .hosts = {},
                .ranks = job.ranks(),
                .software = software_of(state.miniapp),
                .environment = recorded_environment()};
  std::set<std::string> seen;
  for (int rank = 0; rank < job.ranks(); ++rank) {
    if (seen.insert(job.host_of(rank)).second) run.hosts.push_back(job.host_of(rank));
  }
  return run;
}

// For a failure that the ranks cannot agree on. Either thread may call it.
[[noreturn]] void abort_run(State& state, const std::string& cause) {
  // What follows may block on the very disk, pipe or network that has failed.
  std::thread([&state] {
    std::this_thread::sleep_for(4s);
    std::thread([&state] { state.job.load()->abort(state.failure_status); }).detach();
    std::this_thread::sleep_for(4s);
    std::_Exit(state.failure_status);
  }).detach();

  Job& job = *state.job;
  const std::lock_guard lock(state.mutex);
  std::string message = job.ranks() > 1 ? fmt::format("rank {} on ", job.rank()) : "on ";
  message += job.host_of(job.rank()) + ": " + cause;
  if (!state.current_case.empty()) message += "; the case was " + state.current_case;
  complain(state, message);
  if (state.report) state.report->finish(message);
  state.clean_up();
  job.abort(state.failure_status);
  std::abort();  // An override of Job::abort could return.
}

void on_alarm(State& state, const watchdog::Alarm& alarm) {
  Job& job = *state.job;
  if (state.final_status >= 0) {
    if (job.rank() == 0 && alarm.signal == 0) {
      complain(state, "warning: MPI_Finalize hangs; the results are complete, and stand");
    }
    job.leave(state.final_status);
  }
  if (alarm.signal != 0) {
    abort_run(state, fmt::format("stopped by {}", alarm.signal == SIGTERM
                                                      ? "SIGTERM (the job's time limit?)"
                                                  : alarm.signal == SIGINT ? "SIGINT"
                                                                           : "SIGHUP"));
  }
  std::string cause = fmt::format("no progress for {} s (--timeout) in {}",
                                  state.settings.timeout_seconds, alarm.call);
  if (alarm.peer_rank >= 0) {
    cause +=
        fmt::format(", waiting for rank {} on {}", alarm.peer_rank, job.host_of(alarm.peer_rank));
  }
  abort_run(state, cause);
}

void refuse_split_worlds(const Job& job) {
  const int tasks = launched_tasks().value_or(1);
  if (job.ranks() > 1 || tasks <= 1) return;
  if (launched_rank().value_or(0) != 0) std::this_thread::sleep_for(1s);  // let task 0 explain
  throw SharedError(fmt::format(
      "the launcher started {} tasks, but each is an MPI world of one rank. With srun, add "
      "--mpi=pmi2 or --mpi=pmix; with mpiexec, use the one from the MPI that this was built with",
      tasks));
}

// The exit status, alike on every rank.
int plan_and_measure(State& state, const std::function<void(Run&)>& measure) {
  Job& job = *state.job;
  const Miniapp& miniapp = state.miniapp;
  const auto print_instead = [&](const std::string& text) {
    on_root(job, [&] { return write_standard_output(text), ""; });
    return 0;
  };
  if (!state.settings.error.empty()) throw SharedError(state.settings.error);
  if (!state.settings.help.empty()) return print_instead(state.settings.help);
  if (state.settings.version) return print_instead(version_text(miniapp));
  heartbeat("preparing the run");
  if (const std::string text = miniapp.listing ? miniapp.listing(state.settings) : "";
      !text.empty()) {
    return print_instead(text);
  }

  state.plan = make_plan(miniapp, state.settings, [&](const std::string& path, std::size_t most) {
    return on_root(job, [&] { return read_file(path, most); });
  });
  if (miniapp.check) miniapp.check(state.settings, state.plan.cases);
  for (const std::string& warning : state.plan.warnings) {
    if (job.rank() == 0) complain(state, "warning: " + warning);
  }
  if (state.settings.dry_run)
    return print_instead(render_plan(miniapp.interface.schema, state.plan, state.settings.format));

  on_root(job, [&] {
    auto report = std::make_shared<Report>(describe_run(state, job), state.settings,
                                           miniapp.tables(state.plan.cases), state.plan);
    const std::lock_guard lock(state.mutex);
    state.report = std::move(report);
    return "";
  });
  Run run(state);
  if (job.oversubscribed()) {
    run.warn(
        "there are more ranks than cores for them, so the figures are labelled oversubscribed");
  }
  if (!state.plan.cases.empty()) measure(run);
  job.gather("");  // Rank 0 must not print a pass while another rank can still fail.
  heartbeat("writing the results");
  return std::stoi(
      on_root(job, [&] { return std::to_string(exit_status(state.report->finish(""))); }));
}

}  // namespace

void Run::abort(const std::string& cause) {
  watchdog::await_turn_to_fail();
  abort_run(state_, cause);
}

int run_miniapp(int argc, char** argv, const Miniapp& miniapp,
                const std::function<void(Run&)>& measure, const std::function<Job&()>& start_job) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Were one of these closed, the next file opened would take its place. Writes still fail.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  State state{miniapp, parse_command_line(miniapp.interface, {argv, argv + argc})};
  const Settings& given = state.settings;
  const bool measures =
      given.error.empty() && given.help.empty() && !given.version && !given.dry_run;
  const bool parallel = start_job && (measures || launched_tasks());
  const int task = parallel ? launched_rank().value_or(0) : 0;
  heartbeat("start-up");
  watchdog::start(state.settings.timeout_seconds,
                  [&](const watchdog::Alarm& alarm) { on_alarm(state, alarm); });

  int status = 0;
  bool speaks = task == 0;
  try {
    if (parallel) {
      watchdog::set_place(task, launched_tasks().value_or(1));
      Job& job = start_job();
      state.job = &job;
      if (job.ranks() > 1) speaks = job.rank() == 0;
      refuse_split_worlds(job);
      watchdog::set_place(job.rank(), job.ranks());
    }
    status = plan_and_measure(state, measure);
  } catch (const SharedError& error) {
    if (speaks) complain(state, error.what());
    if (state.report) state.report->finish(error.what());
    status = state.failure_status;
  } catch (const std::exception& error) {
    const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    Run(state).abort(memory ? "out of memory; ask for a smaller case" : error.what());
  }

  state.final_status = status;
  watchdog::set_last_timeout(std::min(state.settings.timeout_seconds, finalize_timeout_seconds));
  state.job.load()->finalize();
  watchdog::stop();
  return status;
}

}  // namespace shakedown
