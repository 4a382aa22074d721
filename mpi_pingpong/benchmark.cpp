#include "mpi_pingpong/benchmark.hpp"

#include "common/base/hash.hpp"
#include "common/timing/clock.hpp"

namespace shakedown::pingpong {

Benchmark::Benchmark(const Plan& plan, const Buffers& buffers, Pair pair, int rank,
                     std::uint64_t key)
    : plan_(plan),
      buffers_(buffers),
      peer_(rank == pair.first ? pair.second : pair.first),
      channel_(plan, peer_, rank == pair.first),
      outgoing_key_(mix(key, rank, peer_)),
      incoming_key_(mix(key, peer_, rank)),
      seconds_(plan.samples),
      mine_{.huge_fraction = buffers.huge_fraction()} {}

// As in OSU's tests, all the messages of a timed window share one buffer at each end.
Window Benchmark::timed_window(std::uint64_t shift) const {
  return {buffers_.send() + shift, buffers_.receive(), plan_.window, 0};
}

void Benchmark::warm_up() {
  fill({buffers_.send(), plan_.size + last_sample_shift}, {outgoing_key_});
  // A network registers each range of memory on first use, which must not fall on the last sample.
  channel_.exchange(timed_window(last_sample_shift));
  poison({buffers_.receive(), plan_.size}, {incoming_key_, last_sample_shift});
  for (int n = 0; n < plan_.warm_ups; ++n) channel_.exchange(timed_window(0));
}

// The last sample's bytes all differ from the earlier ones', so it can be checked afterwards
// although nothing is written between samples.
void Benchmark::time_samples() {
  const Window usual = timed_window(0), last = timed_window(last_sample_shift);
  channel_.trade(nullptr, nullptr, 0);  // The first sample must not include the peer's lateness.
  Stopwatch stopwatch;
  for (int n = 0; n < plan_.samples; ++n) {
    channel_.exchange(n + 1 < plan_.samples ? usual : last);
    seconds_[n] = stopwatch.lap();
  }
  channel_.trade(nullptr, nullptr, 0);  // The peer's last message may still need this end's help.
}

void Benchmark::verify() {
  if (channel_.receives()) inspect(buffers_.receive(), {incoming_key_, last_sample_shift});
  mine_.in_timed_sample = mine_.bad_byte.has_value();
  for (int n = 0; n < plan_.checked_samples; ++n) checked_sample(n);
  channel_.trade(&mine_, &theirs_, sizeof(Inspection));
}

void Benchmark::checked_sample(int number) {
  const Window window = {buffers_.send(), buffers_.receive(), plan_.slots, plan_.stride};
  for (int slot = 0; slot < plan_.slots; ++slot) {
    const std::uint64_t at = slot * plan_.stride;
    if (channel_.sends()) {
      fill({buffers_.send() + at, plan_.size}, {mix(outgoing_key_, number, slot)});
    }
    if (channel_.receives()) {
      poison({buffers_.receive() + at, plan_.size}, {mix(incoming_key_, number, slot)});
    }
  }
  channel_.exchange(window);
  if (!channel_.receives()) return;
  for (int slot = 0; slot < plan_.slots; ++slot) {
    inspect(buffers_.receive() + slot * plan_.stride, {mix(incoming_key_, number, slot)});
  }
}

void Benchmark::inspect(const std::byte* message, Payload payload) {
  if (!mine_.bad_byte) mine_.bad_byte = first_bad_byte({message, plan_.size}, payload);
}

}  // namespace shakedown::pingpong
