#include "common/run/watchdog.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "common/timing/clock.hpp"

namespace shakedown {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

// The main thread stores, and the watchdog's thread looks a few times a second.
struct State {
  std::atomic<std::uint64_t> beats = 0;
  std::atomic<const char*> call = nullptr;
  std::atomic<int> peer_rank = -1, signal = 0, pulse_restarts = 0;
  std::atomic<double> timeout = 0, patience = 1;
  std::atomic<bool> pulse_due = false, in_turns = true, ending = false, stopped = false;
  std::atomic<int> rank = 0, ranks = 1;
  std::function<void()> pulse;
  sem_t wake{};
  std::thread thread;
};
State& state = *new State;  // never destroyed: a library may call exit() while the thread runs

// Each half second, twice as many ranks have had their turn.
double turn_seconds(int rank) { return state.in_turns ? 0.5 * std::log2(rank + 1) : 0; }

void sleep_seconds(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

// Once the process is ending, the main thread must start nothing new.
void halt_if_ending() {
  while (state.ending.load(relaxed)) pause();
}

void on_signal(int number) {
  state.signal = number;
  sem_post(&state.wake);
}

void nap(double seconds) {
  timespec until{};
  clock_gettime(CLOCK_MONOTONIC, &until);
  until.tv_nsec += static_cast<long>(seconds * 1e9);
  until.tv_sec += until.tv_nsec / 1'000'000'000;
  until.tv_nsec %= 1'000'000'000;
  sem_clockwait(&state.wake, CLOCK_MONOTONIC, &until);
}

// Returns on a signal, a time-out or stop().
void watch() {
  std::uint64_t seen_beats = 0;
  int seen_restarts = 0;
  double quiet = 0, since_pulse = 0;
  for (Stopwatch clock; !state.stopped && state.signal == 0;) {
    const double interval = std::clamp(state.timeout / 16, 0.01, 0.25);
    nap(interval);
    // A job that was suspended as a whole has not hung.
    const double passed = std::min(clock.lap(), 4 * interval);
    const std::uint64_t beats = state.beats;
    const int restarts = state.pulse_restarts;
    quiet = std::exchange(seen_beats, beats) == beats ? quiet + passed : 0;
    if (std::exchange(seen_restarts, restarts) != restarts) since_pulse = 0;
    if ((since_pulse += passed) > state.timeout / 8) {
      state.pulse_due = true;
      since_pulse = 0;
    }
    const double after_peers = state.peer_rank < 0 ? turn_seconds(state.ranks - 1) : 0;
    if (quiet > state.timeout * state.patience + after_peers + turn_seconds(state.rank)) return;
  }
}

}  // namespace

void heartbeat() {
  state.beats.store(state.beats.load(relaxed) + 1, relaxed);
  halt_if_ending();
  if (state.pulse_due.load(relaxed)) {
    state.pulse_due = false;
    if (state.pulse) state.pulse();
  }
}

void heartbeat(const char* call, int peer_rank) {
  state.call.store(call, relaxed);
  state.peer_rank.store(peer_rank, relaxed);
  heartbeat();
}

const char* current_call() { return state.call; }

void heartbeat_from_afar() { ++state.beats; }

namespace watchdog {

void start(double timeout_seconds, std::function<void(const Alarm&)> on_alarm) {
  state.timeout = timeout_seconds;
  sem_init(&state.wake, 0, 0);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
    // Under nohup, or in a shell's background, a signal that is ignored stays ignored.
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  state.thread = std::thread([on_alarm = std::move(on_alarm)] {
    watch();
    if (state.stopped || state.ending.exchange(true)) return;
    const Alarm alarm{state.signal, state.call, state.peer_rank};
    // A signal reaches every rank, and rank 0 needs time to close the results.
    if (alarm.signal != 0 && state.rank != 0)
      sleep_seconds(4 * turn_seconds(1) + turn_seconds(state.rank));
    on_alarm(alarm);
  });
}

void stop() {
  state.stopped = true;
  sem_post(&state.wake);
  state.thread.join();
}

void set_place(int rank, int ranks) {
  state.rank = rank;
  state.ranks = std::max(ranks, 1);
}

void await_turn_to_fail() {
  // After a signal, other failures are only its consequences.
  if (state.signal != 0 || state.ending.exchange(true)) {
    while (true) pause();
  }
  sleep_seconds(turn_seconds(state.rank));
}

void set_last_timeout(double seconds) {
  state.pulse = {};
  heartbeat();
  state.in_turns = false;
  state.timeout = seconds;
}

void set_patience(double factor) {
  state.patience = factor;
  ++state.pulse_restarts;
}

void set_pulse(std::function<void()> pulse) { state.pulse = std::move(pulse); }

}  // namespace watchdog
}  // namespace shakedown
