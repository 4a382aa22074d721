#include "mpi_pingpong/plan.hpp"

#include <algorithm>

namespace shakedown::pingpong {
namespace {

constexpr std::uint64_t timed_bytes = 1 << 30, untimed_bytes = 16 << 20, cache_line = 64;
constexpr double case_seconds = 0.2, retest_seconds = 0.02;
constexpr int fewest_in_time = 3;

int how_many_fit(std::uint64_t each, std::uint64_t budget, int least, int most) {
  return static_cast<int>(
      std::clamp<std::uint64_t>(budget / std::max<std::uint64_t>(each, 1), least, most));
}

int how_many_in(double seconds, double each, int least, int most) {
  return static_cast<int>(std::clamp<double>(seconds / each, std::min(least, most), most));
}

}  // namespace

std::uint64_t Plan::buffer_bytes() const {
  return std::max(size + last_sample_shift, stride * slots);
}

Plan make_plan(const Experiment& experiment, const Settings& settings, bool oversubscribed) {
  Plan plan{experiment};
  // Ranks that share a core may pay a time slice for every message.
  const std::uint64_t sample_bytes = plan.size * plan.messages_per_sample();
  plan.samples = settings.samples_given ? settings.samples
                                        : how_many_fit(sample_bytes, timed_bytes, 5,
                                                       oversubscribed ? 100 : settings.samples);
  plan.samples = std::max(plan.samples, settings.least_samples);
  plan.seconds = settings.samples_given ? 0 : case_seconds;
  plan.fewest_samples = std::max(fewest_in_time, settings.least_samples);
  plan.warm_ups = how_many_fit(sample_bytes, untimed_bytes, 1, std::clamp(plan.samples, 5, 200));

  plan.stride = (plan.size + cache_line - 1) / cache_line * cache_line;
  plan.slots = how_many_fit(plan.stride, untimed_bytes, 1, plan.window);
  plan.checked_samples = how_many_fit(plan.stride * plan.slots, untimed_bytes, 2, 8);
  return plan;
}

Plan hurried(Plan plan) {
  plan.seconds = retest_seconds;
  plan.fewest_samples = 1;
  plan.checked_samples = 0;
  return plan;
}

int samples_in_time(const Plan& plan, double own_seconds, double quickest_seconds) {
  if (plan.seconds == 0) return plan.samples;
  const int common = how_many_in(plan.seconds, quickest_seconds, plan.fewest_samples, plan.samples);
  return how_many_in(2 * plan.seconds, own_seconds, plan.fewest_samples, common);
}

int untimed_in_time(const Plan& plan, double own_seconds, int fewest, int planned) {
  return plan.seconds == 0 ? planned : how_many_in(plan.seconds / 4, own_seconds, fewest, planned);
}

}  // namespace shakedown::pingpong
