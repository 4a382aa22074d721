#include "mpi_pingpong/benchmark.hpp"

#include "common/base/hash.hpp"
#include "common/timing/clock.hpp"
#include "mpi_pingpong/payload.hpp"

namespace shakedown::pingpong {
namespace {

// As in OSU's tests, all the messages of a timed window share one buffer at each end.
Window timed_window(const End& end, std::uint64_t shift) {
  return {end.buffers.send() + shift, end.buffers.receive(), end.plan.window, 0};
}

}  // namespace

End::End(const Plan& case_plan, const Buffers& memory, mpi::Pair pair, int rank, std::uint64_t key)
    : plan(case_plan),
      buffers(memory),
      channel(plan, pair.partner_of(rank), rank == pair.first),
      outgoing_key(mix(key, rank, pair.partner_of(rank))),
      incoming_key(mix(key, pair.partner_of(rank), rank)),
      seconds(plan.samples) {}

double warm_up(End& end) {
  const Plan& plan = end.plan;
  fill({end.buffers.send(), plan.size + last_sample_shift}, {end.outgoing_key});
  // A network registers each range of memory on first use, which must not fall on the last sample.
  end.channel.exchange(timed_window(end, last_sample_shift));
  poison({end.buffers.receive(), plan.size}, {end.incoming_key, last_sample_shift});
  const Stopwatch stopwatch;
  for (int n = 0; n < plan.warm_ups; ++n) end.channel.exchange(timed_window(end, 0));
  return stopwatch.seconds() / plan.warm_ups * plan.samples;
}

// The last sample's bytes all differ from the earlier ones', so it can be checked afterwards
// although nothing is written between samples.
void time_samples(End& end) {
  const Window usual = timed_window(end, 0), last = timed_window(end, last_sample_shift);
  const int samples = end.plan.samples;
  Stopwatch stopwatch;
  for (int n = 0; n < samples; ++n) {
    end.channel.exchange(n + 1 < samples ? usual : last);
    end.seconds[n] = stopwatch.lap();
  }
}

}  // namespace shakedown::pingpong
