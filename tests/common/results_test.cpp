#include <gmock/gmock.h>

#include <numeric>

#include "common/base/text.hpp"
#include "common/contract/contract.hpp"
#include "common/results/json.hpp"
#include "common/run/launch.hpp"
#include "common/run/summary.hpp"
#include "tests/common/fixtures.hpp"

namespace shakedown {
namespace {

using testing::HasSubstr;

Result pair_result(int size, double microseconds, const std::string& host = "n1",
                   const std::string& link = "inter-node") {
  Result result{{{"test", "pingpong"}, {"size", size}, {"link", link}, {"nodes", 2}},
                {{"host", host}, {"peer", "n0"}}};
  return result.verify({{"latency", time_statistics({microseconds / 1e6})}});
}

std::string ruling(const std::string& where, const std::string& rest,
                   const std::vector<Result>& results) {
  RunRecord run{};
  run.schema = network_schema();
  for (const Result& result : results) {
    for (const char* end : {"host", "peer"}) add_once(run.hosts, result.subject.text(end));
  }
  Launch launch(run);
  for (const Result& result : results) launch.add(result);
  return ruling_name(
      launch.verdict(bound_clauses("A,mpi_pingpong," + where + ",latency," + rest).at(0)).ruling);
}

std::vector<double> one_to(int last) {
  std::vector<double> seconds(last);
  std::iota(seconds.rbegin(), seconds.rend(), 1);
  return seconds;
}

TEST(Statistics, MeanOfARateIsTotalWorkOverTotalTime) {
  EXPECT_EQ(rate_statistics({1, 3}, 12, "B/s").mean, 6);
}

TEST(Statistics, TailsAreTheSlowEndForRatesToo) {
  const Statistics rate = rate_statistics(one_to(100), 1, "1/s");
  EXPECT_EQ(rate.best, 1);
  EXPECT_EQ(rate.p95, 1.0 / 95);
  EXPECT_EQ(rate.p99, 1.0 / 99);
  EXPECT_EQ(rate.worst, 1.0 / 100);
}

TEST(Statistics, PercentileThatSamplesCannotSupportIsLeftOut) {
  EXPECT_FALSE(time_statistics(one_to(19)).p95);
  EXPECT_EQ(time_statistics(one_to(20)).p95, 19);
  EXPECT_FALSE(time_statistics(one_to(99)).p99);
}

TEST(Statistics, TimeOfZeroIsAnError) { EXPECT_THROW(time_statistics({1, 0}), std::runtime_error); }

TEST(Result, StaysWrongAndHasNoFigure) {
  Result result = pair_result(8, 1);
  result.wrong("bad").verify({{"latency", time_statistics({1})}}).skip("later");
  EXPECT_EQ(result.status, Status::wrong);
  EXPECT_FALSE(result.figure("latency", "median"));
}

TEST(Json, ResultReadsBackWhole) {
  Result result = pair_result(8, 1.0 / 3, "a \"b\"\n");
  result.labels = {"oversubscribed"};
  result.detail_lists["histogram"] = {1, 2.5};
  const std::string line = to_json("7f", result);
  const Result read = parse_result(line);
  EXPECT_EQ(read.subject, result.subject);
  EXPECT_EQ(read.figure("latency", "median"), result.figure("latency", "median"));
  EXPECT_EQ(to_json("7f", read), line);
}

TEST(Verdict, PassesOnlyIfEveryResultMeetsTheLimit) {
  const std::vector<Result> results = {pair_result(8, 1), pair_result(8, 2, "n2")};
  EXPECT_EQ(ruling("size=8", "median,<=,2,us", results), "PASS");
  EXPECT_EQ(ruling("size=8", "median,<,2,us", results), "FAIL");
}

TEST(Verdict, WhatWasNotMeasuredIsNotTested) {
  const Result good = pair_result(8, 1);
  EXPECT_EQ(ruling("size=8", "median,<=,2,us", {}), "NOT TESTED");
  EXPECT_EQ(ruling("", "median,<=,2,us", {good}), "NOT TESTED");
  EXPECT_EQ(ruling("size=8", "p99,<=,2,us", {good}), "NOT TESTED");
  EXPECT_EQ(ruling("size=8 nodes>=3", "median,<=,2,us", {good}), "NOT TESTED");
  EXPECT_EQ(ruling("size=8", "median,<=,2,us", {good, Result(good).skip("no")}), "NOT TESTED");
}

TEST(Verdict, MissOutranksAGap) {
  EXPECT_EQ(ruling("", "median,<=,2,us", {pair_result(8, 3)}), "FAIL");
}

TEST(Verdict, SharedMemoryPassesOnlyWhereTheClauseNamesIt) {
  const Result inside = pair_result(8, 1, "n0", "intra-node");
  EXPECT_EQ(ruling("size=8", "median,<=,2,us", {inside}), "NOT TESTED");
  EXPECT_EQ(ruling("size=8 link=intra-node", "median,<=,2,us", {inside}), "PASS");
}

TEST(Verdict, WhatNeedsACampaignIsDeferred) {
  const Result good = pair_result(8, 1);
  EXPECT_EQ(ruling("size=8", "median,<=,110,%", {good}), "DEFERRED");
  EXPECT_EQ(ruling("size=8", "median,<=,2,us,2", {good}), "DEFERRED");
  EXPECT_EQ(ruling("size=8", "median,<=,2,us,,2", {good, good}), "DEFERRED");
  EXPECT_EQ(ruling("size=8 host=gpu*", "median,<=,2,us", {good}), "DEFERRED");
}

TEST(Table, SummarisesThousandsOfSubjectsAndNamesTheSlowest) {
  Summary summary(network_schema(), {{"size"}, {}, {{"latency", "latency", "median", "µs"}}});
  for (int node = 0; node < 4096; ++node) {
    summary.add(pair_result(8, node == 77 ? 3 : 2, "node" + std::to_string(node)));
  }
  const std::string text =
      render_section(network_schema(), summary.table(), summary.sections().at(0), {});
  EXPECT_LT(split(text, '\n').size(), 10);
  EXPECT_THAT(text, HasSubstr("2.00"));
  EXPECT_THAT(text, HasSubstr("node77 -> n0 takes 50% longer"));
}

}  // namespace
}  // namespace shakedown
