// A run from start to end: flags, cases, measuring, and each way of ending.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <random>
#include <utility>

#include "common/base/version.hpp"
#include "common/run/report.hpp"
#include "common/run/run.hpp"
#include "common/run/watchdog.hpp"

namespace shakedown {
namespace {

using Path = std::filesystem::path;
using Measure = std::function<void(Run&)>;
using StartJob = std::function<Job&(const Settings&)>;

constexpr double last_timeout_seconds = 10;
constexpr double launcher_seconds = 0.15;  // A launcher drops the output that it has not yet read.

void refuse_split_worlds(const Job& job) {
  const int tasks = launched_tasks().value_or(1);
  if (job.ranks() > 1 || tasks <= 1) return;
  if (launched_rank().value_or(0) != 0) sleep_seconds(1);  // let task 0 explain
  throw SharedError(fmt::format(
      "the launcher started {} tasks, but each is an MPI world of one rank. With srun, add "
      "--mpi=pmi2 or --mpi=pmix; with mpiexec, use the one from the MPI that this was built with",
      tasks));
}

class Driver final : public Run {
 public:
  Driver(const Miniapp& miniapp, const std::vector<std::string>& command) {
    miniapp_ = miniapp;
    settings_ = parse_command_line(miniapp.interface, command);
  }

  int run(const Measure& measure, const StartJob& start_job) {
    watchdog::start(
        settings_.timeout_seconds, [this](const auto& alarm) { on_alarm(alarm); },
        [this](bool stalled) { sign_roll(stalled); });
    try {
      if (start_job) join(start_job);
      final_status_ = plan_and_measure(measure);
    } catch (const SharedError& error) {
      unlink(mark_.c_str());
      if (speaks_) complain(schema().name, error.what());
      if (report_) report_.load()->finish(error.what());
      final_status_ = failure_status_.load();
    } catch (const std::exception& error) {
      const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
      const std::string cause = memory ? "out of memory; ask for a smaller case" : error.what();
      job().tell_root(cause);
      abort(cause);
    }
    sign_roll(false);
    watchdog::set_last_timeout(std::min(settings_.timeout_seconds, last_timeout_seconds));
    job().finalize();
    job_ = &solo_;
    heartbeat("a library's clean-up at exit");
    return final_status_;
  }

 private:
  void join(const StartJob& start_job) {
    const bool only_prints = !settings_.error.empty() || !settings_.help.empty() ||
                             settings_.version || settings_.dry_run;
    if (only_prints && !launched_tasks()) return;
    speaks_ = launched_rank().value_or(0) == 0;
    watchdog::set_place(launched_rank().value_or(0), launched_tasks().value_or(1));
    // A launch that hangs or dies in starting leaves a file, though one of its nodes is dead.
    if (!only_prints && !settings_.out_dir.empty() &&
        (speaks_ || *launched_rank() + 1 == launched_tasks())) {
      mark_ = fmt::format("{}/{}-{}-never-started.jsonl", settings_.out_dir, schema().name, id_);
      std::error_code reported_later;
      std::filesystem::create_directories(settings_.out_dir, reported_later);
      std::ofstream{mark_}.close();
    }
    job_ = &start_job(settings_);
    if (job().ranks() > 1) speaks_ = job().rank() == 0;
    refuse_split_worlds(job());
    watchdog::set_place(job().rank(), job().ranks());
  }

  // Runs `action` on rank 0. Every rank gets its text, or throws its error.
  std::string on_root(const std::function<std::string()>& action) const {
    std::string reply;
    try {
      if (job().rank() == 0) reply = '+' + action();
    } catch (const std::exception& error) {
      reply = std::string("!") + error.what();
    }
    reply = job().broadcast(reply);
    if (reply[0] == '!') throw SharedError(reply.substr(1));
    return reply.substr(1);
  }

  // The exit status, alike on every rank.
  int plan_and_measure(const Measure& measure) {
    if (const std::optional<std::string> text = plan_or_answer()) {
      on_root([&] { return write_standard_output(*text), ""; });
      return 0;
    }
    const std::string id = on_root([&] {
      report_ = new Report(describe_run(), settings_, miniapp_.tables(cases()), plan_);
      return id_;
    });
    unlink(mark_.c_str());
    if (job().ranks() > 1) roll_ = new Path(absolute(Path(settings_.out_dir) / (".roll-" + id)));
    if (contains(job().labels, "oversubscribed"))
      warn("there are more ranks than cores for them, so the figures are labelled oversubscribed");
    if (!cases().empty()) measure(*this);
    job().gather("");  // Rank 0 must not print a pass while another rank can still fail.
    heartbeat("writing the results");
    return std::stoi(
        on_root([&] { return std::to_string(exit_status(report_.load()->finish(""))); }));
  }

  // What to print in place of a run, if the flags ask for that.
  std::optional<std::string> plan_or_answer() {
    if (!settings_.error.empty()) throw SharedError(settings_.error);
    if (!settings_.help.empty()) return settings_.help;
    if (settings_.version) {
      std::string text = fmt::format("{} {}\n", schema().name, version());
      for (const auto& [name, value] : software()) text += wrap(name + ": " + value.text());
      return text;
    }
    heartbeat("preparing the run");
    if (std::string text = miniapp_.listing ? miniapp_.listing(settings_) : ""; !text.empty())
      return text;
    plan_ = make_plan(miniapp_, settings_, [&](const std::string& path, std::size_t most_bytes) {
      return on_root([&] { return read_file(path, most_bytes); });
    });
    if (miniapp_.check) miniapp_.check(settings_, cases());
    for (const std::string& warning : plan_.warnings) warn(warning);
    if (settings_.dry_run) return render_plan(schema(), plan_, settings_.format);
    return std::nullopt;
  }

  Fields software() const { return merged(build_software(), miniapp_.software()); }

  RunRecord describe_run() const {
    return {.id = id_,
            .schema = schema(),
            .version = version(),
            .started = utc_now(),
            .note = settings_.note,
            .command = settings_.command,
            .hosts = job().hosts(),
            .ranks = job().ranks(),
            .ranks_per_node = job().ranks_per_node(),
            .software = software(),
            .environment = recorded_environment()};
  }

  [[noreturn]] void on_alarm(const watchdog::Alarm& alarm) {
    const int status = final_status_ >= 0 ? final_status_ : failure_status_;
    // What follows may block on the very disk, pipe or network that has failed.
    watchdog::after(8, [status] { std::_Exit(status); });
    if (final_status_ < 0) {
      watchdog::after(4, [this, status] { job().abort(status); });
      close_early(alarm);
      sleep_seconds(launcher_seconds);
      job().abort(status);
    } else if (speaks_ && watchdog::stop_request() == nullptr) {
      warn(std::string(current_call()) + " hangs; the results are complete, and stand");
    }
    // MPICH's launcher has its own status for a socket that closes early, so a child holds it open.
    if (const char* socket = std::getenv("PMI_FD"); socket && job_ != &solo_ && fork() == 0) {
      for (int other = 0; other < 65536; ++other)
        if (other != std::atoi(socket)) close(other);
      sleep_seconds(3), std::_Exit(0);
    }
    sleep_seconds(launcher_seconds);
    std::_Exit(status);
  }

  std::string who(int rank) const {
    return fmt::format("rank {} on {}", rank, job().host_of(rank));
  }

  // A rank inside a collective call can tell nobody through MPI, so it leaves the call's name here.
  void sign_roll(bool stalled) const {
    if (roll_ == nullptr) return;
    const Path mine = *roll_ / std::to_string(job().rank());
    std::error_code unshared;
    if (stalled) create_directory(*roll_, unshared), std::ofstream(mine) << current_call();
    if (!stalled && remove(mine, unshared)) remove(*roll_, unshared);
  }

  // Empty if most are missing: then this rank is the odd one, or the folder is not shared.
  std::string call_roll() const {
    std::vector<std::string> absent;
    for (int rank = 0; rank < job().ranks(); ++rank) {
      std::string call;
      std::getline(std::ifstream(*roll_ / std::to_string(rank)), call);
      if (call.empty()) absent.insert(absent.begin(), who(rank) + " (silent)");
      if (!call.empty() && call != current_call() && call != "a barrier")
        absent.push_back(who(rank) + " (in " + call + ")");
    }
    std::error_code ignored;
    remove_all(*roll_, ignored);
    return 2 * std::ssize(absent) > job().ranks() ? "" : first_few(absent, 8);
  }

  void close_early(const watchdog::Alarm& alarm) {
    const std::lock_guard lock(case_mutex_);
    std::string message = job().ranks() > 1 ? who(alarm.rank) : "on " + job().host_of(0);
    message += ": " + alarm.cause;
    if (alarm.peer_rank >= 0) message += ", waiting for " + who(alarm.peer_rank);
    if (!current_case_.empty()) message += "; the case was " + current_case_;
    complain(schema().name, message);
    const std::string absent = roll_ != nullptr ? call_roll() : "";
    if (!absent.empty() && alarm.cause.starts_with("no progress") &&
        (alarm.peer_rank < 0 || watchdog::patience > 1)) {
      complain(schema().name, "never arrived: " + absent);
      message += "; never arrived: " + absent;
    }
    if (report_) report_.load()->finish(message);
    clean_up_.load()();
  }

  const std::string id_ =
      fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()());
  std::string mark_;
  std::atomic<const Path*> roll_ = nullptr;
  std::atomic<bool> speaks_ = true;
  std::atomic<int> final_status_ = -1;  // set once all is written
};

}  // namespace

void Run::begin(const Case& current) {
  heartbeat("setting up the case");
  const std::lock_guard lock(case_mutex_);
  current_case_ = schema().display(current);
  const Case axes = current.only(schema().axis_names());
  if (std::exchange(current_axes_, axes) != axes && cases_begun_ < cases().size()) ++cases_begun_;
  if (!settings_.samples_given && !plan_.least_samples.empty()) {
    settings_.least_samples = plan_.least_samples[axes.str()];
    settings_.samples = std::max(miniapp_.interface.default_samples, settings_.least_samples);
  }
  if (report_)
    show_progress(fmt::format("[{}/{}] {}", cases_begun_, cases().size(), current_case_));
}

std::vector<Result> Run::report(const std::vector<Result>& mine) {
  std::string lines;
  for (const Result& result : mine) lines += to_json("", result);

  std::vector<Result> all;
  for (const std::string& text : job().gather(lines)) {
    for (const std::string& line : split(text, '\n')) {
      if (line.empty()) continue;
      heartbeat("writing the results");
      Result& result = all.emplace_back(parse_result(line));
      for (const std::string& label : job().labels) add_once(result.labels, label);
      if (result.status == Status::wrong) failure_status_ = exit_status(Outcome::wrong);
      report_.load()->add(result);
    }
  }
  log_progress(30);
  // Whichever rank aborts later, a wrong answer decides the status. This also keeps the next case
  // from starting while rank 0 writes.
  failure_status_ = std::stoi(job().broadcast(std::to_string(failure_status_)));
  return all;
}

void Run::saw(const std::vector<Fields>& devices) { report_.load()->set_devices(devices); }

bool Run::is_concerned() const { return report_.load()->is_concerned(); }

void Run::suspect(const Suspect& suspect) {
  if (report_) report_.load()->add(suspect);
}

void Run::remark(const std::string& line) {
  if (report_) report_.load()->remark(line);
}

void Run::warn(const std::string& line) {
  if (job().rank() != 0 || contains(warnings_, line)) return;
  warnings_.push_back(line);
  complain(schema().name, "warning: " + printable(line));
}

void Run::abort(const std::string& cause) { watchdog::raise({cause, job().rank()}); }

int run_miniapp(int argc, char** argv, const Miniapp& miniapp, const Measure& measure,
                const StartJob& start_job) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Were one of these closed, the next file opened would take its place. Writes still fail.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  // Never destroyed, since the watchdog also guards what libraries do at exit.
  return (new Driver(miniapp, {argv, argv + argc}))->run(measure, start_job);
}

}  // namespace shakedown
