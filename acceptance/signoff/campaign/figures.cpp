#include "acceptance/signoff/campaign/figures.hpp"

#include "common/base/text.hpp"

namespace shakedown::signoff {
namespace {

constexpr std::size_t stat_index(std::string_view stat) {
  return std::find(statistic_names.begin(), statistic_names.end(), stat) - statistic_names.begin();
}

// Up to p95 where there is one: among thousands of samples, the worst is one interruption.
std::optional<double> spread_of_samples(const Reading& reading, std::size_t metric) {
  constexpr std::size_t best = stat_index("best"), worst = stat_index("worst"),
                        p95 = stat_index("p95"), middle = stat_index("median");
  const auto figure = [&](std::size_t stat, double otherwise = 0) {
    return reading.figure(metric, stat).value_or(otherwise);
  };
  if (figure(best) == figure(worst)) return std::nullopt;
  return 100 * std::abs(figure(p95, figure(worst)) - figure(best)) / figure(middle);
}

std::optional<double> median_if_any(const std::vector<double>& values) {
  return values.empty() ? std::nullopt : std::optional(median(values));
}

}  // namespace

Measure measure_of(const Schema& schema, const std::string& metric, std::string_view stat) {
  const Metric* declared = schema.metric(metric);
  return {static_cast<std::size_t>(declared - schema.metrics.data()), stat_index(stat),
          declared->better == Better::higher};
}

std::optional<double> Figure::between_launches() const {
  if (launches.size() < 2) return std::nullopt;
  return 100 * (launches.back() - launches.front()) / value;
}

std::vector<Figure> figures_of(const std::vector<const Reading*>& readings, Measure measure) {
  std::vector<Figure> figures;
  std::vector<double> spreads;
  for (auto next = readings.begin(); next != readings.end();) {
    const Reading& first = **next;
    Figure figure{first.series, first.identity, first.subject};
    spreads.clear();
    Id launch = 0;
    auto age = first.age;
    for (; next != readings.end() && (*next)->series == first.series &&
           (*next)->identity == first.identity;
         ++next) {
      const std::optional<double> value = (*next)->figure(measure.metric, measure.stat);
      if (!value) continue;
      if (figure.launches.empty() || (*next)->launch != launch) figure.launches.push_back(*value);
      if (measure.worse(*value, figure.launches.back())) figure.launches.back() = *value;
      launch = (*next)->launch;
      if ((*next)->age < age)
        std::tie(age, figure.subject) = std::pair((*next)->age, (*next)->subject);
      if (const auto spread = spread_of_samples(**next, measure.metric)) spreads.push_back(*spread);
    }
    if (figure.launches.empty()) continue;
    std::sort(figure.launches.begin(), figure.launches.end());
    figure.value = median(figure.launches);
    figure.within = median_if_any(spreads);
    figures.push_back(std::move(figure));
  }
  return figures;
}

std::vector<Figure> figures_of(const Series& series, Measure measure) {
  std::vector<const Reading*> readings;
  readings.reserve(series.readings.size());
  for (const Reading& reading : series.readings) readings.push_back(&reading);
  return figures_of(readings, measure);
}

Fleet fleet_of(const std::vector<Figure>& figures, Measure measure) {
  std::vector<double> values, within, between;
  for (const Figure& figure : figures) {
    values.push_back(figure.value);
    if (figure.within) within.push_back(*figure.within);
    if (const auto spread = figure.between_launches()) between.push_back(*spread);
  }
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  const Figure& slowest = figures[(measure.lower_is_worse ? low : high) - values.begin()];
  Fleet fleet{median(values), *low, *high, figures.size(), slowest.subject};
  fleet.spread = {median_if_any(within), median_if_any(between), std::nullopt};
  if (figures.size() > 1) fleet.spread.between_subjects = 100 * (*high - *low) / fleet.median;
  return fleet;
}

void add_labels(const Campaign& campaign, const Reading& reading,
                std::vector<std::string>& labels) {
  if (reading.set_aside) return;
  for (const std::string& label : campaign.remarks[reading.remark].labels) add_once(labels, label);
}

}  // namespace shakedown::signoff
