#pragma once

#include <cstdint>
#include <optional>

#include "common/mpi/world.hpp"
#include "mpi_pingpong/benchmark.hpp"
#include "mpi_pingpong/fabric/fabric.hpp"
#include "mpi_pingpong/plan.hpp"
#include "mpi_pingpong/tournament.hpp"

namespace shakedown::pingpong {

// Measures rounds of one case. Every rank makes the same calls.
class RoundRunner {
 public:
  RoundRunner(mpi::World& world, const Fabric& fabric, const Settings& settings, const Case& c,
              std::uint64_t key);

  const Plan& plan() const { return plan_; }
  // From now on, rounds are brief.
  void hurry() { plan_ = hurried(plan_); }

  // Runs these pairs of ranks side by side. A pair's first rank gets its result.
  std::optional<Result> measure(const Round& round);

 private:
  double quickest_seconds(const std::optional<End>& end);
  void describe(Pair ranks, Result& result) const;
  void aggregate(const Round& round, std::optional<Result>& result, double seconds);

  mpi::World& world_;
  const Fabric& fabric_;
  const Case& case_;
  Plan plan_;
  std::uint64_t key_;
  std::optional<Buffers> buffers_;  // made when this rank first takes part
};

}  // namespace shakedown::pingpong
