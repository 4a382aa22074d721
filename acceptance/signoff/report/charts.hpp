#pragma once

#include <string>
#include <vector>

#include "acceptance/signoff/assessment.hpp"
#include "acceptance/signoff/report/gnuplot.hpp"

namespace shakedown::signoff {

struct Chart {
  struct Key {
    std::string colour, text;
  };
  std::string title, caption;
  Plot plot;
  std::vector<Key> legend = {};
};

// What a chart shows: a measure, for a clause if `finding` is not null.
struct Topic {
  const Campaign& campaign;
  const App& app;
  Measure measure;
  const Finding* finding = nullptr;

  // "NET-1: median latency"
  std::string title() const;
};

// The unit in which a chart draws values of about `typical`.
struct Scale {
  double factor;
  std::string unit;
};
Scale scale_of(const Topic& topic, double typical);

inline constexpr const char* limit_colour = "#c0262d";
inline constexpr const char* plain_colour = "#1f6fb2";

// Those of failed clauses come first; each miniapp's other results last. Past `most`, it sets
// `cut`.
std::vector<Chart> plan_charts(const Assessment& assessment, std::size_t most, bool& cut);

}  // namespace shakedown::signoff
