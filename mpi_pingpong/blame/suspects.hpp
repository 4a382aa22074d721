#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "common/mpi/world.hpp"
#include "mpi_pingpong/blame/blame.hpp"
#include "mpi_pingpong/round.hpp"

namespace shakedown::pingpong {

// The lowest rank of each node, which stands for it under pairing=all.
std::vector<int> node_leaders(const mpi::World& world);

// Runs blame across the job, case by case, and reports each suspect once. Rank 0 holds the state.
class Suspects {
 public:
  Suspects(Run& run, mpi::World& world);

  // Keeps the timings of a round's results until the next investigation.
  void add(const std::vector<Result>& results);
  // Collective. `name` is the case, as a user would type it.
  void investigate(const std::string& name, int rounds, RoundRunner& runner);
  void remark() const;

 private:
  std::optional<double> measure_alone(Pair nodes, RoundRunner& runner);
  void record(const Blame& blame, const std::string& name, const Plan& plan);

  Run& run_;
  mpi::World& world_;
  std::vector<int> leaders_;
  std::vector<Timing> timings_;
  std::set<std::vector<int>> accused_;
  int cases_judged_ = 0, cases_too_small_ = 0;
  std::size_t cleared_ = 0, untested_ = 0;
  double widest_bar_ = 1, widest_gap_ = 1;
  std::string levels_;  // the near and far figures of the case with the widest gap
};

}  // namespace shakedown::pingpong
