#include "ocl_uncoalesced/benchmark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <random>

#include "common/base/hash.hpp"
#include "common/timing/clock.hpp"
#include "common/timing/statistics.hpp"
#include "ocl_uncoalesced/kernels/tuner.hpp"

namespace shakedown::ocl {
namespace {

constexpr float poison = std::numeric_limits<float>::quiet_NaN();
constexpr std::uint64_t floats_per_read_back = 1 << 20;
constexpr double long_sample_seconds = 0.5;

// Launches are queued back to back to hide their latency. Each has an output of its own, so that
// each is checked; with many reads per output there is room for more of them.
std::uint64_t most_launches(const Access& access) {
  return std::clamp<std::uint64_t>(access.reads / 4, 1, 8);
}

double seconds_per_launch(const Queue& queue, const Kernel& reader, const Access& access,
                          const Buffer& output) {
  launch_reader(queue, reader, access, output);  // The first launch may compile.
  queue.finish();
  const Stopwatch watch;
  launch_reader(queue, reader, access, output);
  queue.finish();
  return watch.seconds();
}

struct Sample {
  std::vector<Event> events;
  double wall_seconds = 0;
};

// The timed loop.
Sample time_launches(const Queue& queue, const Kernel& reader, const Access& access,
                     const std::vector<Buffer>& outputs) {
  Sample sample{std::vector<Event>(outputs.size())};
  queue.finish();

  const Stopwatch watch;
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    sample.events[n] = launch_reader(queue, reader, access, outputs[n]);
  }
  queue.finish();
  sample.wall_seconds = watch.seconds();
  return sample;
}

void check_sums(const Queue& queue, const Buffer& output, const std::vector<float>& expected,
                int sample) {
  const auto scale = static_cast<float>(Data::scale(sample));
  std::vector<float> sums;
  for (std::uint64_t first = 0; first < expected.size(); first += floats_per_read_back) {
    sums.assign(std::min(floats_per_read_back, expected.size() - first), poison);
    queue.read(output, first, sums);
    for (std::uint64_t n = 0; n < sums.size(); ++n) {
      if (sums[n] == expected[first + n] * scale) continue;
      throw WrongSum(fmt::format("work-item {} gave {} in place of {} in {}", first + n, sums[n],
                                 expected[first + n] * scale,
                                 sample == 0 ? "the warm-up" : fmt::format("sample {}", sample)));
    }
  }
}

// Not from --seed: device memory may still hold what an earlier case, task or run left in it.
Data fresh_data(const Access& access) {
  std::random_device entropy;
  return data_for(access, mix(entropy(), entropy()));
}

}  // namespace

Footprint footprint(const Access& access) {
  const std::uint64_t output_bytes = (access.work_items() + largest_tuned_group) * sizeof(float);
  return {.largest_buffer_bytes = access.reads > 1 ? access.bytes() : output_bytes,
          .device_bytes = access.bytes() + most_launches(access) * output_bytes,
          .host_bytes = output_bytes + floats_per_read_back * sizeof(float)};
}

bool asks_for_huge_pages(const Device& device, const Access& access) {
  return access.order == Order::tuned && device.type == DeviceType::cpu;
}

Timings measure(const Device& device, Access access, const Build& build, int samples) {
  const Queue queue(device);  // A context for each case, so that one failure spoils no other.
  const Kernel filler = build_filler(queue);
  const Buffer input = asks_for_huge_pages(device, access)
                           ? queue.allocate_in_huge_pages(access.floats)
                           : queue.allocate(access.floats);
  // Memory that was never written may be one page of zeros, which reads at the speed of a cache.
  launch_filler(queue, filler, input, access.floats, fresh_data(access), 0);
  queue.finish();
  if (access.order == Order::tuned) access.tuning = tune(queue, access, build, input);

  const Kernel reader = build_reader(queue, access, build);
  bind_reader(reader, access, input);
  const std::uint64_t items = access.work_items();
  std::vector<Buffer> outputs;
  outputs.push_back(queue.allocate(items));
  const double launch_seconds = seconds_per_launch(queue, reader, access, outputs[0]);
  while (outputs.size() < most_launches(access) &&
         launch_seconds * static_cast<double>(outputs.size() + 1) < long_sample_seconds) {
    outputs.push_back(queue.allocate(items));
  }
  const Data data = fresh_data(access);
  const std::vector<float> expected = expected_sums(access, data);

  Timings timings{access, outputs.size()};
  timings.event_seconds = take_samples(1, samples, [&](int n) {
    for (const Buffer& output : outputs) queue.fill(output, items, poison);
    launch_filler(queue, filler, input, access.floats, data, n);
    if (launch_seconds < long_sample_seconds) {
      // An untimed launch pays for writing back what those left in the caches.
      launch_reader(queue, reader, access, outputs[0]);
      queue.fill(outputs[0], items, poison);
    }

    const Sample sample = time_launches(queue, reader, access, outputs);

    for (const Buffer& output : outputs) check_sums(queue, output, expected, n);
    if (n > 0) timings.wall_seconds.push_back(sample.wall_seconds);
    double seconds = 0;
    for (const Event& event : sample.events) seconds += event_seconds(event);
    return seconds;
  });
  return timings;
}

bool timers_disagree(const Timings& timings) {
  // The wall clock's interval holds the events', and little else unless the kernel is very short.
  const double ratio = median(timings.event_seconds) / median(timings.wall_seconds);
  return ratio > 1.02 || ratio < 0.85;
}

}  // namespace shakedown::ocl
