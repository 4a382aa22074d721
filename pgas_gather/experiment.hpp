#pragma once

#include <optional>
#include <string>

#include "common/arguments/command_line.hpp"
#include "common/mpi/pairs.hpp"
#include "pgas_gather/patterns/spatter.hpp"

namespace shakedown::pgas {

enum class Way { local, packed, datatype, element, shared };  // the axis `method`
enum class Pairing { halves, neighbors };
enum class Pattern { dense, random, spatter };

// A case, typed. Making one allocates nothing of the case's size.
struct Experiment {
  Op op = Op::gather;
  std::string missing_kernel;  // in place of `op`, one of Spatter's that we lack
  bool remote = false;
  Way method = Way::local;
  bool fresh = false;
  Pairing pairing = Pairing::halves;
  Pattern pattern = Pattern::dense;
  std::optional<SpatterPattern> spatter;
  double density = 1;
  std::uint64_t size = 0, count = 1;
  std::optional<std::uint64_t> delta, wrap;
  Shape shape;  // follows from those

  // The origin's side: a packed buffer, or for a copy an indexed array.
  std::uint64_t origin_elements() const {
    return op == Op::copy ? shape.extent : shape.batch_rows * shape.length;
  }
};

// Rules over a case: its pattern is one of ours, or one of Spatter's.
inline const std::string listed_pattern = "pattern=dense,random";
inline const std::string spatter_pattern = "pattern!=dense,random";

const AxisTable<Experiment>& axis_table();
std::string pairing_name(Pairing pairing);
mpi::Round rank_pairs(Pairing pairing, int ranks);
// Throws SharedError past a limit.
Experiment make_experiment(const Case& c);
Access make_access(const Experiment& experiment, std::uint64_t key);

// The source's two budgets, for each sample.
struct Budget {
  std::uint64_t most_calls, most_bytes;
  std::uint64_t calls(std::uint64_t bytes_per_call) const {
    return std::clamp<std::uint64_t>(most_bytes / bytes_per_call, 1, most_calls);
  }
};
// Throws SharedError.
Budget read_budget(const Settings& settings);
inline constexpr Budget usual_budget = {1000, 4'000'000};

// About what each role allocates, at most. A rank in a local case has both.
struct Footprint {
  double origin_bytes, owner_bytes;
};
Footprint footprint(const Experiment& experiment);
// Whether all that a call reaches fits, on each core that takes part.
bool fits_cache(const Experiment& experiment, const Access& access, std::uint64_t cache_bytes);

}  // namespace shakedown::pgas
