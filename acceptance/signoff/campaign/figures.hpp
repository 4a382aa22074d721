#pragma once

#include <optional>
#include <string>
#include <vector>

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// Which number to take from a result.
struct Measure {
  std::size_t metric = 0, stat = 0;
  bool lower_is_worse = true;

  bool worse(double a, double b) const { return lower_is_worse ? a < b : a > b; }
};
Measure measure_of(const Schema& schema, const std::string& metric, std::string_view stat);

// What one subject achieved in one case.
struct Figure {
  Id series = 0, identity = 0;
  Id subject = 0;                     // as the newest version that measured it names it
  std::vector<double> launches = {};  // its worst result in each, in rising order
  double value = 0;                   // their median
  std::optional<double> within = {};  // the typical spread of a result's samples, in percent

  // The range of its launches, in percent of the value.
  std::optional<double> between_launches() const;
};

// `readings` are in the order of their series. Those without the figure are passed over.
std::vector<Figure> figures_of(const std::vector<const Reading*>& readings, Measure measure);
std::vector<Figure> figures_of(const Series& series, Measure measure);

// In percent of the median. Each is missing where there is only one sample, launch or subject.
struct Spread {
  std::optional<double> within_launch, between_launches, between_subjects;
};

// One case over all its subjects.
struct Fleet {
  double median = 0, low = 0, high = 0;
  std::size_t subjects = 0;
  Id slowest = 0;
  Spread spread = {};
};
// `figures` must not be empty.
Fleet fleet_of(const std::vector<Figure>& figures, Measure measure);

// Adds the labels that `labels` does not hold yet.
void add_labels(const Campaign& campaign, const Reading& reading, std::vector<std::string>& labels);

}  // namespace shakedown::signoff
