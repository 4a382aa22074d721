#include "pgas_gather/benchmark.hpp"

#include <fmt/format.h>

#include "common/base/hash.hpp"
#include "common/timing/clock.hpp"
#include "pgas_gather/methods/method.hpp"
#include "pgas_gather/verify.hpp"

namespace shakedown::pgas {
namespace {

using Idle = mpi::World::Idle;

constexpr int warm_ups = 1;

constexpr std::uint64_t most_single_calls = 100'000;

// The timed loop.
double time_calls(Method& method, Access& access, bool fresh, std::uint64_t calls) {
  const Stopwatch watch;
  for (std::uint64_t call = 0; call < calls; ++call) {
    if (fresh) {
      access.resolve();
      method.plan();
    }
    for (std::uint64_t row = 0; row < access.count; row += access.batch_rows) {
      method.move(access.batch_at(row));
    }
  }
  return watch.seconds();
}

// Lets a rank that sits out take the same steps as the others.
class Bystander final : public Method {
  Array owned() const override { return {}; }
  void move(const Batch& /*batch*/) override {}
};

std::unique_ptr<Method> make_method(const Task& task) {
  if (!takes_part(task.channel, task.experiment)) return std::make_unique<Bystander>();
  const Way method = task.experiment.method;
  if (method == Way::packed) return make_packed(task);
  if (method == Way::datatype) return make_datatype(task);
  if (method == Way::atomic) return make_atomic(task);
  return method == Way::element ? make_element(task) : make_direct(task);
}

// One rank's part in one case. Its steps are set apart by barriers over the whole world.
class Benchmark {
 public:
  Benchmark(mpi::World& world, const Channel* channel, const Experiment& experiment,
            const Schedule& schedule)
      : world_(world),
        channel_(channel),
        experiment_(experiment),
        schedule_(schedule),
        takes_part_(takes_part(channel, experiment)),
        origin_rank_(channel != nullptr ? channel->pair().first : world.rank()),
        is_origin_(takes_part_ && world.rank() == origin_rank_),
        access_(takes_part_ ? make_access(experiment, mix(schedule.seed, origin_rank_)) : Access{}),
        origin_(is_origin_ ? experiment.origin_elements() : 0) {
    world_.wait_for_all();  // Making a window is collective, and drawing indices can take long.
    method_ = make_method({experiment, access_, channel, origin_.array()});
  }

  Measurement run() {
    prepare(0, access_.wrap);
    barrier();
    const std::string loop = method_->tune();
    if (!experiment_.fresh) method_->plan();
    barrier();
    checked_pass(1, "the checked pass");
    Measurement measurement;
    measurement.seconds =
        take_samples(warm_ups, schedule_.samples, [&](int n) { return sample(n); });
    if (experiment_.has_latency()) {
      measurement.call_seconds = schedule_.calls == 1 ? measurement.seconds : single_calls();
    }
    // What one call has left over from the last would do for the next, if that has the same data.
    if (schedule_.calls > 1) checked_pass(3 + warm_ups + schedule_.samples, "the closing pass");

    static const std::uint64_t cache = cache_bytes();
    measurement.fits_cache = is_origin_ && fits_cache(experiment_, access_, cache);
    measurement.overlaps = access_.overlaps;
    measurement.origin_loop = loop;
    measurement.damage = damage_;
    world_.wait_for_all();  // The partner may still be checking.
    if (channel_ != nullptr && takes_part_) {
      const std::string owners = channel_->from_owner(damage_);
      if (!owners.empty()) measurement.damage = owners;
      measurement.owner_loop = channel_->from_owner(loop);
    }
    return measurement;
  }

 private:
  double sample(int n) {
    double seconds = 0;
    take_pass(2 + n,
              [&] { seconds = time_calls(*method_, access_, experiment_.fresh, schedule_.calls); });
    longest_seconds_ = std::max(longest_seconds_, seconds);
    check(n < warm_ups ? "the warm-up" : fmt::format("sample {}", n - warm_ups + 1),
          schedule_.calls);
    return seconds;
  }

  // A sample of many calls would hide a slow one.
  std::vector<double> single_calls() {
    std::vector<double> seconds(
        std::max<std::uint64_t>(std::min(schedule_.calls, most_single_calls), schedule_.samples));
    longest_seconds_ *=
        std::max(1.0, static_cast<double>(seconds.size()) / static_cast<double>(schedule_.calls));
    take_pass(2 + warm_ups + schedule_.samples, [&] {
      for (double& one : seconds) one = time_calls(*method_, access_, experiment_.fresh, 1);
    });
    check("the single calls", seconds.size());
    return seconds;
  }

  // All pairs run `timed` together, on new data.
  void take_pass(int pass, const std::function<void()>& timed) {
    prepare(pass, access_.wrap);
    const std::function<void()> calls = [&] {
      method_->sync();
      timed();
    };
    // Only a packing owner works too; another's part is at most to keep calling MPI.
    std::function<void()> work = is_origin_ ? calls : nullptr;
    if (takes_part_ && experiment_.method == Way::packed) {
      work = [&] { world_.in_step(channel_->pair(), calls); };
    }
    method_->sync();
    world_.time_together(longest_seconds_, idle(), work);
    method_->sync();
  }

  // One call alone. A timed gather overwrites its earlier rows, so here each batch is checked.
  void checked_pass(int pass, const std::string& name) {
    const bool gather = experiment_.op == Op::gather;
    prepare(pass, gather ? access_.batch_rows : access_.wrap);
    barrier();
    if (experiment_.fresh) method_->plan();
    for (std::uint64_t row = 0; row < access_.count; row += access_.batch_rows) {
      Batch batch = access_.batch_at(row);
      if (gather) batch.wrap = batch.rows;
      method_->move(batch);
      if (gather && destination_.data != nullptr) {
        note("the destination", name,
             check_destination(destination_, Op::gather, access_, batch, keys_));
      }
    }
    if (gather) destination_ = {};
    barrier();
    check(name, 1);
  }

  // New data in the source, and new poison in the destination.
  void prepare(int pass, std::uint64_t packed_rows) {
    heartbeat("filling the arrays");
    keys_ = {mix(schedule_.key, origin_rank_, pass, 0), mix(schedule_.key, origin_rank_, pass, 1)};
    source_ = origin_.array();
    if (!indexes_both(experiment_.op)) source_.size = packed_rows * access_.length;
    destination_ = method_->owned();
    if (experiment_.op == Op::gather) std::swap(source_, destination_);
    if (source_.data != nullptr) fill(source_, keys_.source);
    if (destination_.data != nullptr) fill(destination_, keys_.poison);
    method_->poison(keys_);
  }

  void check(const std::string& when, std::uint64_t calls) {
    heartbeat("checking the arrays");
    const bool atomic = experiment_.method == Way::atomic;
    note(atomic ? "the replies" : "the indices", when, method_->damage());
    if (source_.data != nullptr) note("the source", when, check_unchanged(source_, keys_.source));
    if (destination_.data == nullptr) return;
    note("the destination", when,
         atomic ? check_counter(destination_, keys_, calls)
                : check_destination(destination_, experiment_.op, access_,
                                    {0, access_.count, access_.wrap}, keys_));
  }

  void note(const char* what, const std::string& when, const std::string& damage) {
    if (!damage_.empty() || damage.empty()) return;
    damage_ = fmt::format("in {} on {} (rank {}) after {}, {}", what, world_.host_of(world_.rank()),
                          world_.rank(), when, damage);
  }

  // An owner that waits must keep calling MPI, or one-sided operations on it stall.
  Idle idle() const {
    const bool serves = experiment_.method == Way::datatype || experiment_.method == Way::element ||
                        experiment_.method == Way::atomic;
    return takes_part_ && (serves || !world_.oversubscribed()) ? Idle::spin : Idle::sleep;
  }

  void barrier() {
    method_->sync();
    world_.wait_for_all(idle());
    method_->sync();
  }

  mpi::World& world_;
  const Channel* channel_;
  const Experiment& experiment_;
  Schedule schedule_;
  bool takes_part_;
  int origin_rank_;
  bool is_origin_;
  Access access_;
  Buffer origin_;
  std::unique_ptr<Method> method_;
  Array source_, destination_;  // null where the partner holds it
  Keys keys_{};
  std::string damage_;
  double longest_seconds_ = 0;
};

}  // namespace

Measurement measure(mpi::World& world, const Channel* channel, const Experiment& experiment,
                    const Schedule& schedule) {
  return Benchmark(world, channel, experiment, schedule).run();
}

bool takes_part(const Channel* channel, const Experiment& experiment) {
  if (channel == nullptr) return true;
  return !channel->sits_out() && (experiment.method != Way::shared || channel->shares_memory());
}

}  // namespace shakedown::pgas
