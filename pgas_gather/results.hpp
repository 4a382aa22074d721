#pragma once

#include "common/results/record.hpp"
#include "pgas_gather/benchmark.hpp"

namespace shakedown::pgas {

// Gives an origin's blank result its details, labels and figures, or makes it wrong.
Result& conclude(Result& result, const Experiment& experiment, const Schedule& schedule,
                 const Measurement& measurement);

// The calls in a sample move its figure, so a verdict must show a budget that is not the usual one.
std::vector<std::string> budget_labels(const Budget& budget);

}  // namespace shakedown::pgas
