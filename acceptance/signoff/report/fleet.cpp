#include "acceptance/signoff/report/fleet.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"

namespace shakedown::signoff {
namespace {

constexpr double bins = 40;
constexpr std::size_t most_blocks = 40, most_host_ticks = 16, longest_tick = 13;

Chart distribution(const Topic& topic, const std::vector<Figure>& figures, const Fleet& fleet,
                   std::optional<double> limit) {
  const Scale scale = scale_of(topic, fleet.median);
  // The limit is the edge of a bin, so that no bar holds subjects from both sides of it.
  const double edge = limit.value_or(fleet.median);
  const double low = std::min(fleet.low, edge), high = std::max(fleet.high, edge);
  const double width = std::max(high - low, high / 100) / bins;
  const double toward_better = topic.measure.lower_is_worse ? 1 : -1;
  std::map<double, std::size_t> counts;
  std::size_t tallest = 0;
  for (const Figure& figure : figures) {
    tallest =
        std::max(tallest, ++counts[std::floor(toward_better * (figure.value - edge) / width)]);
  }

  Chart chart{fmt::format("{} of {} subjects", topic.title(), figures.size()), "", Plot(480, 300)};
  Plot& plot = chart.plot;
  const auto top = static_cast<double>(tallest);
  // On a log scale, one slow node shows beside thousands.
  plot << (tallest > 30
               ? fmt::format("set logscale y; set yrange [0.5:{}]", 2 * top)
               : fmt::format("set ytics {}; set yrange [0:{}]", std::ceil(top / 6), 1.1 * top))
       << "set lmargin 10"
       << "set rmargin 3"
       << "set grid ytics linetype 1 linecolor '#e3e6ea'"
       << "set ylabel 'subjects'"
       << "set xlabel " + plot.label(scale.unit) << "set format x '%g'"
       << fmt::format("set xrange [{}:{}]", (low - 3 * width) / scale.factor,
                      (high + 3 * width) / scale.factor)
       << fmt::format("set boxwidth {}", 0.85 * width / scale.factor) << "$bars << END";
  for (const auto& [bin, count] : counts) {
    plot << fmt::format(
        "{} {} {}", (edge + toward_better * (bin + 0.5) * width) / scale.factor, count,
        std::stoi((limit && bin < 0 ? limit_colour : plain_colour) + 1, nullptr, 16));
  }
  plot << "END";
  if (limit) {
    plot << fmt::format(
        "set arrow from {0}, graph 0 to {0}, graph 1 nohead dashtype 2 linewidth 2 linecolor '{1}'",
        *limit / scale.factor, limit_colour);
    chart.legend = {{plain_colour, "meets the limit"}, {limit_colour, "limit, and what misses it"}};
  }
  plot << "plot $bars using 1:2:3 with boxes fillstyle solid noborder linecolor rgb variable";
  return chart;
}

// Each host's place, in order of name.
std::map<std::string, std::size_t> hosts_of_pairs(const App& app,
                                                  const std::vector<Figure>& pairs) {
  std::map<std::string, std::size_t> places;
  for (const Figure& figure : pairs) {
    for (const char* key : {"host", "peer"}) places[app.subjects[figure.subject].fields.text(key)];
  }
  std::size_t next = 0;
  for (auto& entry : places) entry.second = next++;
  return places;
}

std::string tick_text(const std::string& host) {
  std::string text = without_domain(host);
  if (display_width(text) <= longest_tick) return text;
  // Numbers come at the end of a name.
  while (display_width(text) >= longest_tick || (text[0] & 0xc0) == 0x80) text.erase(0, 1);
  return "…" + text;
}

Chart heat_map(const Topic& topic, const std::vector<Figure>& pairs, const Fleet& fleet) {
  const std::map<std::string, std::size_t> places = hosts_of_pairs(topic.app, pairs);
  const std::size_t per_block = (places.size() + most_blocks - 1) / most_blocks;
  const std::size_t blocks = (places.size() + per_block - 1) / per_block;
  std::map<std::pair<std::size_t, std::size_t>, double> cells;
  for (const Figure& figure : pairs) {
    const Fields& pair = topic.app.subjects[figure.subject].fields;
    const std::size_t a = places.at(pair.text("host")) / per_block;
    const std::size_t b = places.at(pair.text("peer")) / per_block;
    for (const auto& cell : {std::pair(a, b), std::pair(b, a)}) {
      double& worst = cells.try_emplace(cell, figure.value).first->second;
      if (topic.measure.worse(figure.value, worst)) worst = figure.value;
    }
  }

  Chart chart{topic.title() + " of each pair", "", Plot(480, 380)};
  if (per_block > 1)
    chart.caption = fmt::format("; a cell is the worst among {} hosts a side", per_block);
  Plot& plot = chart.plot;
  std::vector<std::string> ticks;
  const std::size_t stride = per_block * ((blocks + most_host_ticks - 1) / most_host_ticks);
  for (const auto& [host, place] : places) {
    if (place % stride != 0) continue;
    ticks.push_back(fmt::format("{} {}", plot.label(tick_text(host)), place / per_block));
  }
  // At least 20% of range, so that noise in a healthy fabric does not look like a fault.
  const bool low_is_bad = topic.measure.lower_is_worse;
  const double low = low_is_bad ? std::min(fleet.low, 0.8 * fleet.high) : fleet.low;
  const double high = low_is_bad ? fleet.high : std::max(fleet.high, 1.2 * fleet.low);
  const Scale scale = scale_of(topic, fleet.median);
  plot << "set lmargin 12"
       << "set bmargin 5"
       << "set rmargin at screen 0.8"
       << "set xtics rotate by 45 right font ',10' (" + join(ticks, ",") + ")"
       << "set ytics font ',10' (" + join(ticks, ",") + ")"
       << fmt::format("set xrange [-0.5:{0}-0.5]; set yrange [{0}-0.5:-0.5]", blocks)
       << fmt::format("set cbrange [{}:{}]", low / scale.factor, high / scale.factor)
       << "set format cb '%g'"
       << "set cblabel " + plot.label(scale.unit)
       << "set palette defined (0 '#cfe2f3', 1 '#f5d58b', 2 '#e07b39', 3 '#8f1218') maxcolors 32"
       << (low_is_bad ? "set palette negative" : "") << "$cells << END";
  for (const auto& [cell, value] : cells) {
    plot << fmt::format("{} {} {}", cell.first, cell.second, value / scale.factor);
  }
  plot << "END"
       << "plot $cells using 1:2:(0.48):(0.48):3 with boxxyerror fillstyle solid noborder "
          "linecolor palette";
  return chart;
}

}  // namespace

void add_fleet_charts(const Topic& topic, Id series, const std::vector<Figure>& figures,
                      std::vector<Chart>& charts) {
  const auto add = [&](Chart chart) {
    chart.caption.insert(0, topic.app.schema.display(topic.app.series[series].parameters));
    charts.push_back(std::move(chart));
  };
  std::optional<double> limit;
  if (topic.finding != nullptr && topic.finding->limits.contains(series))
    limit = topic.finding->limits.at(series);
  if (figures.size() >= 3)
    add(distribution(topic, figures, fleet_of(figures, topic.measure), limit));
  std::vector<Figure> pairs;
  for (const Figure& figure : figures) {
    if (topic.app.subjects[figure.subject].hosts.size() == 2) pairs.push_back(figure);
  }
  if (pairs.size() >= 2) add(heat_map(topic, pairs, fleet_of(pairs, topic.measure)));
}

}  // namespace shakedown::signoff
