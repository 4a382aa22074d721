#include "pgas_gather/benchmark.hpp"

#include <fmt/core.h>

#include "common/base/hash.hpp"
#include "common/timing/clock.hpp"
#include "pgas_gather/methods/method.hpp"
#include "pgas_gather/verify.hpp"

namespace shakedown::pgas {
namespace {

using Idle = mpi::World::Idle;

constexpr int warm_ups = 1;

// The timed loop.
double time_calls(Method& method, const Shape& shape, bool fresh, std::uint64_t calls) {
  const Stopwatch watch;
  for (std::uint64_t call = 0; call < calls; ++call) {
    if (fresh) method.plan();
    for (std::uint64_t row = 0; row < shape.count; row += shape.batch_rows) {
      method.move(shape.batch_at(row));
    }
  }
  return watch.seconds();
}

std::unique_ptr<Method> make_method(const Task& task) {
  const std::string& name = task.experiment.method;
  if (name == "packed") return make_packed(task);
  if (name == "datatype") return make_datatype(task);
  return name == "element" ? make_element(task) : make_direct(task);
}

// One rank's part in one case. Its steps are set apart by barriers over the whole world.
class Benchmark {
 public:
  Benchmark(mpi::World& world, const Pair* pair, const Experiment& experiment,
            const Schedule& schedule)
      : world_(world),
        pair_(pair),
        experiment_(experiment),
        schedule_(schedule),
        origin_rank_(pair != nullptr ? pair->roles().origin : world.rank()),
        access_(make_access(experiment, mix(schedule.seed, origin_rank_))),
        origin_(world.rank() == origin_rank_ ? experiment.origin_elements() : 0) {
    world_.wait_for_all();  // Making a window is collective, and drawing indices can take long.
    method_ = make_method({experiment, access_, pair, origin_.array()});
  }

  Measurement run() {
    prepare(0, access_.wrap);
    const std::string loop = method_->tune();
    if (!experiment_.fresh) method_->plan();
    barrier();
    checked_pass();
    Measurement measurement;
    measurement.seconds =
        take_samples(warm_ups, schedule_.samples, [&](int n) { return sample(n); });

    static const std::uint64_t cache = cache_bytes();
    measurement.fits_cache =
        world_.rank() == origin_rank_ && fits_cache(experiment_, access_, cache);
    measurement.overlaps = access_.overlaps;
    measurement.origin_loop = loop;
    measurement.damage = damage_;
    world_.wait_for_all();  // The partner may still be checking.
    if (pair_ != nullptr) {
      const std::string owners = pair_->from_owner(damage_);
      if (!owners.empty()) measurement.damage = owners;
      measurement.owner_loop = pair_->from_owner(loop);
    }
    return measurement;
  }

  // For ranks that sit out: how many barriers a case has.
  static int barriers(int samples) { return 6 + 2 * (warm_ups + samples); }

 private:
  double sample(int n) {
    prepare(2 + n, access_.wrap);
    if (pair_ != nullptr) pair_->is_origin() ? pair_->await_signal() : pair_->signal();
    heartbeat("moving the elements");
    const double seconds = time_calls(*method_, access_, experiment_.fresh, schedule_.calls);
    barrier();
    check(n < warm_ups ? "the warm-up" : fmt::format("sample {}", n - warm_ups + 1));
    return seconds;
  }

  // One call alone. A timed gather overwrites its earlier rows, so here each batch is checked.
  void checked_pass() {
    const bool gather = experiment_.op == Op::gather;
    prepare(1, gather ? access_.batch_rows : access_.wrap);
    if (experiment_.fresh) method_->plan();
    for (std::uint64_t row = 0; row < access_.count; row += access_.batch_rows) {
      Batch batch = access_.batch_at(row);
      if (gather) batch.wrap = batch.rows;
      method_->move(batch);
      if (gather && destination_.data != nullptr) {
        note("the destination", "the checked pass",
             check_destination(destination_, Op::gather, access_, batch, keys_));
      }
    }
    if (gather) destination_ = {};
    barrier();
    check("the checked pass");
  }

  // New data in the source, and new poison in the destination.
  void prepare(int pass, std::uint64_t packed_rows) {
    heartbeat("filling the arrays");
    keys_ = {mix(schedule_.key, origin_rank_, pass, 0), mix(schedule_.key, origin_rank_, pass, 1)};
    source_ = origin_.array();
    if (experiment_.op != Op::copy) source_.size = packed_rows * access_.length;
    destination_ = method_->owned();
    if (experiment_.op == Op::gather) std::swap(source_, destination_);
    if (source_.data != nullptr) fill(source_, keys_.source);
    if (destination_.data != nullptr) fill(destination_, keys_.poison);
    method_->poison();
    barrier();
  }

  void check(const std::string& when) {
    heartbeat("checking the arrays");
    note("the indices", when, method_->damage());
    if (source_.data != nullptr) note("the source", when, check_unchanged(source_, keys_.source));
    if (destination_.data == nullptr) return;
    note("the destination", when,
         check_destination(destination_, experiment_.op, access_, {0, access_.count, access_.wrap},
                           keys_));
  }

  void note(const char* what, const std::string& when, const std::string& damage) {
    if (!damage_.empty() || damage.empty()) return;
    damage_ = fmt::format("in {} on {} (rank {}) after {}, {}", what, world_.host_of(world_.rank()),
                          world_.rank(), when, damage);
  }

  // An owner that waits here must keep calling MPI, or one-sided operations on it stall.
  void barrier() {
    const bool serves = experiment_.method == "datatype" || experiment_.method == "element";
    method_->sync();
    world_.wait_for_all(world_.oversubscribed() && !serves ? Idle::sleep : Idle::spin);
    method_->sync();
  }

  mpi::World& world_;
  const Pair* pair_;
  const Experiment& experiment_;
  Schedule schedule_;
  int origin_rank_;
  Access access_;
  Buffer origin_;
  std::unique_ptr<Method> method_;
  Array source_, destination_;  // null where the partner holds it
  Keys keys_{};
  std::string damage_;
};

}  // namespace

Measurement measure(mpi::World& world, const Pair* pair, const Experiment& experiment,
                    const Schedule& schedule) {
  return Benchmark(world, pair, experiment, schedule).run();
}

void sit_out(mpi::World& world, const Schedule& schedule) {
  for (int i = 0; i < Benchmark::barriers(schedule.samples); ++i) world.wait_for_all();
}

}  // namespace shakedown::pgas
