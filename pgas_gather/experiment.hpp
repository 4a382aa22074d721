#pragma once

#include <optional>
#include <string>

#include "common/run/miniapp.hpp"
#include "pgas_gather/patterns/spatter.hpp"

namespace shakedown::pgas {

// A case in numbers. Making one allocates nothing of the case's size.
struct Experiment {
  Op op = Op::gather;
  std::string method;  // "local" for target=local
  bool fresh = false;
  bool random = false;
  std::optional<SpatterPattern> spatter;
  Shape shape;

  bool remote() const { return method != "local"; }
  // The origin's side: a packed buffer, or for a copy an indexed array.
  std::uint64_t origin_elements() const {
    return op == Op::copy ? shape.extent : shape.batch_rows * shape.length;
  }
};

// False for a kernel of Spatter's that we lack.
bool is_supported(const Case& c);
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

// About what each role allocates, at most. A rank in a local case has both.
struct Footprint {
  double origin_bytes, owner_bytes;
};
Footprint footprint(const Experiment& experiment);
// Whether all that a call reaches fits, on each core that takes part.
bool fits_cache(const Experiment& experiment, const Access& access, std::uint64_t cache_bytes);

}  // namespace shakedown::pgas
