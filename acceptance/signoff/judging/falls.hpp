#pragma once

#include "acceptance/signoff/judging/votes.hpp"

// Earlier launches must not outvote a fault that has just begun.
namespace shakedown::signoff {

struct Fall {
  const Exhibit* last;
  std::size_t launches;  // in a row
  double percent;        // of its median launch
  bool ends_soak;        // and has lasted, so that it would take as long again to outvote it

  std::string describe() const;
};

// The subjects whose last launches missed the limit, and were clearly worse than their median one.
using Falls = std::map<Trail, Fall>;
Falls dips_in(const Clause& clause, const Exhibits& evidence, const Misses& misses);
// Without those that may be the noise of one launch among many pairs or clients.
Falls falls_in(const Clause& clause, const Exhibits& evidence, const Misses& misses);

}  // namespace shakedown::signoff
