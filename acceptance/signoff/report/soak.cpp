#include "acceptance/signoff/report/soak.hpp"

#include <fmt/chrono.h>

#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

constexpr double most_points = 240;
constexpr const char* worst_colour = "#e69f00";

struct Sample {
  double seconds, value;
  Id subject;
};

std::vector<Sample> samples_of(const Topic& topic) {
  std::vector<Sample> samples;
  std::set<std::pair<Id, Id>> seen;
  for (const Figure& figure : topic.finding->figures) {
    if (!seen.emplace(figure.series, figure.identity).second) continue;
    const std::vector<Reading>& readings = topic.app.series[figure.series].readings;
    for (auto next = std::ranges::lower_bound(readings, figure.identity, {}, &Reading::identity);
         next != readings.end() && next->identity == figure.identity; ++next) {
      const Reading& reading = *next;
      const Run& run = topic.campaign.runs[reading.run];
      const std::optional<double> value = reading.figure(topic.measure.metric, topic.measure.stat);
      if (value && run.started > 0 && !(run.outdated && topic.finding->clause.is_aggregate()))
        samples.push_back({run.started, *value, reading.subject});
    }
  }
  return samples;
}

}  // namespace

void add_soak(const Topic& topic, std::vector<Chart>& charts) {
  const Finding& finding = *topic.finding;
  if (finding.clause.duration_seconds <= 0) return;
  const std::vector<Sample> samples = samples_of(topic);
  if (samples.empty()) return;
  const auto [first, last] = std::ranges::minmax(samples, {}, &Sample::seconds);
  const auto [low, high] = std::ranges::minmax(samples, {}, &Sample::value);
  const double span = std::max(last.seconds - first.seconds, finding.clause.duration_seconds);
  const double step = std::max(1.0, span / most_points), unit = span > 7200 ? 3600 : 60;
  std::map<double, std::vector<double>> bins;
  for (const Sample& sample : samples)
    bins[std::floor((sample.seconds - first.seconds) / step) * step].push_back(sample.value);

  const Sample& worst = topic.measure.lower_is_worse ? low : high;
  const auto limit = finding.limits.find(finding.worst_series);
  const bool limited = limit != finding.limits.end();
  const Scale scale = scale_of(topic, high.value);
  Chart chart{
      topic.title() + " over time",
      fmt::format("{}; from {:%F %T} UTC; the worst point is {}",
                  topic.app.schema.display(topic.app.series[finding.worst_series].parameters),
                  fmt::gmtime(static_cast<std::time_t>(first.seconds)),
                  describe_subject(topic.app.subjects[worst.subject].fields)),
      Plot(480, 300),
      {{plain_colour, "median"}, {worst_colour, "worst at that time"}}};
  Plot& plot = chart.plot;
  plot << "set lmargin 10; set rmargin 3; set grid ytics linetype 1 linecolor '#e3e6ea'"
       << fmt::format("set xlabel '{}'; set xrange [0:{}]", unit > 60 ? "hours" : "minutes",
                      span / unit)
       << "set format y '%g'; set ylabel " + plot.label(scale.unit)
       << fmt::format("set yrange [0:{}]",
                      1.08 * std::max(high.value, limited ? limit->second : 0) / scale.factor)
       << "$points << END";
  for (const auto& [seconds, values] : bins) {
    const auto [least, most] = std::ranges::minmax(values);
    plot << fmt::format("{} {} {}", seconds / unit, median(values) / scale.factor,
                        (topic.measure.lower_is_worse ? least : most) / scale.factor);
  }
  // Points and no lines, so that a gap shows.
  std::string layers = fmt::format(
      "plot $points using 1:3 pointtype 7 pointsize 0.45 linecolor '{}', "
      "$points using 1:2 pointtype 7 pointsize 0.3 linecolor '{}'",
      worst_colour, plain_colour);
  if (limited) {
    layers += fmt::format(", {:e} dashtype 2 linewidth 2 linecolor '{}'",
                          limit->second / scale.factor, limit_colour);
    chart.legend.push_back({limit_colour, "limit"});
  }
  plot << "END" << layers;
  charts.push_back(std::move(chart));
}

}  // namespace shakedown::signoff
