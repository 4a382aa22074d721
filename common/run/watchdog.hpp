#pragma once

#include <functional>
#include <string>

// Turns a hang or a signal into a message and an exit status. There is one per process.
namespace shakedown {

// Tells the watchdog that work is advancing. It costs a few nanoseconds, so call it wherever
// more than a second or so could pass otherwise. Main thread only.
void heartbeat();
// A heartbeat that also names what may block next. `call` must be a string literal.
void heartbeat(const char* call, int peer_rank = -1);
// The call that was named last.
const char* current_call();
// For another thread, which sees the main thread's one long call advance.
void heartbeat_from_afar();

// The rest is for common's own use.
namespace watchdog {

struct Alarm {
  int signal = 0;  // 0 for a time-out
  const char* call = nullptr;
  int peer_rank = -1;
};

// `on_alarm` runs on the watchdog's thread, and ends the process.
void start(double timeout_seconds, std::function<void(const Alarm&)> on_alarm);
void stop();
// Low ranks, and ranks that can name a peer, raise their alarms first: the first abort ends the
// job before thousands have printed.
void set_place(int rank, int ranks);
// For a failure on the main thread: holds off the alarm, and returns when it is this rank's turn.
void await_turn_to_fail();
// From now on, every rank raises its alarm at once after this long.
void set_last_timeout(double seconds);

// A rank that only waits for others allows them this multiple of the time-out.
void set_patience(double factor);
// heartbeat() calls `pulse` several times per time-out, to let waiting ranks know of the progress.
// Setting the patience restarts that interval.
void set_pulse(std::function<void()> pulse);

}  // namespace watchdog
}  // namespace shakedown
