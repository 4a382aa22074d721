#include "nc4_parallel_io/experiment.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <set>

#include "common/base/text.hpp"
#include "nc4_parallel_io/advice.hpp"
#include "nc4_parallel_io/verify.hpp"

namespace shakedown::nc4 {
namespace {

Case a_case(const Fields& changes) {
  Case c = {{"workload", "checkpoint"}, {"grid", "4x3x61x40"},    {"variables", 10},
            {"layout", "tuned"},        {"access", "collective"}, {"chunks", "contiguous"},
            {"layer", "netcdf"},        {"cache", 1 << 20}};
  for (const auto& [key, value] : changes) c.set(key, value);
  return c;
}

Experiment experiment(const Fields& changes, int ranks = 2) {
  return make_experiment(a_case(changes), ranks);
}

TEST(Experiment, NamedChunksHaveTheSourcesShapes) {
  EXPECT_EQ(experiment({{"chunks", "step"}}).chunk, (Extents{1, 3, 61, 40}));
  EXPECT_EQ(experiment({{"chunks", "halves"}}).chunk, (Extents{2, 2, 31, 20}));
  EXPECT_EQ(experiment({{"chunks", "whole"}}).chunk, (Extents{4, 3, 61, 40}));
  EXPECT_EQ(experiment({{"chunks", "halves"}, {"grid", "61x40"}}).chunk, (Extents{1, 1, 31, 20}));
}

TEST(Experiment, PerRankGrowsTheFileWithTheJob) {
  for (const int ranks : {1, 7, 20'000}) {
    const Experiment e = experiment({{"per_rank", 100e6}}, ranks);
    EXPECT_GE(e.payload_bytes(), 100e6 * ranks);
    EXPECT_LT(e.payload_bytes(), 101e6 * ranks);
    EXPECT_EQ(e.grid[level], 3U);
  }
}

TEST(Experiment, NoCallMovesTwoGibibytes) {
  for (const int deflate : {0, 1}) {
    for (const char* chunks : {"1x100x100", "2x100x100"}) {
      const Experiment e =
          experiment({{"grid", "2x60000x60000"}, {"chunks", chunks}, {"deflate", deflate}}, 1);
      EXPECT_LT(e.piece_cells() * sizeof(Word), 1UL << 31);
    }
  }
}

TEST(Experiment, TheCacheActsOnlyWhereReadsReturnToAChunk) {
  EXPECT_TRUE(experiment({{"workload", "analysis"}, {"chunks", "step"}}).cache_can_act());
  EXPECT_FALSE(experiment({{"workload", "analysis"}, {"chunks", "1x1x61x40"}}).cache_can_act());
  EXPECT_FALSE(experiment({{"workload", "analysis"}, {"chunks", "step"}}, 3).cache_can_act());
  EXPECT_FALSE(experiment({{"chunks", "step"}}).cache_can_act());
}

TEST(Experiment, AChunkPastHdf5sLimitIsAnObstacle) {
  EXPECT_EQ(experiment({{"grid", "32768x32767"}, {"chunks", "whole"}}).obstacle(), "");
  EXPECT_NE(experiment({{"grid", "32768x32768"}, {"chunks", "whole"}}).obstacle(), "");
}

TEST(Field, WarmUpTakesEveryBitToBothValues) {
  for (const char* layout : {"source", "tuned"}) {
    Experiment e = experiment({{"layout", layout}, {"grid", "1x4x64x64"}}, 1);
    e.is_warm_up = true;
    const Field field(e, 0, 1);
    Word ones = 0, zeros = 0;
    for (const Word word : field.values({0, field.slab()})) {
      ones |= word;
      zeros |= ~word;
      ASSERT_NE(word, poison);
    }
    EXPECT_EQ(ones & zeros, 0xffffffffU) << layout;
  }
}

TEST(Field, DiffersByVariableStepWriterAndSeed) {
  const Experiment e = experiment({{"layout", "source"}});
  std::set<std::vector<Word>> seen;
  for (const int writer : {0, 1}) {
    for (const std::uint64_t seed : {1, 2}) {
      const Field field(e, writer, seed);
      for (Transfer t = {0, field.slab()}; t.variable < 10; ++t.variable) {
        for (t.box.start[step] = 0; t.box.start[step] < 4; ++t.box.start[step]) {
          seen.emplace(field.values(t).begin(), field.values(t).begin() + 8);
        }
      }
    }
  }
  EXPECT_EQ(seen.size(), 2U * 2 * 10 * 4);
}

TEST(Field, RepeatsNoBlockThoughDirectWindowsAreAligned) {
  const Experiment e = experiment(
      {{"layer", "posix"}, {"direct", "yes"}, {"grid", "600x4x2x512"}, {"variables", 2}}, 1);
  const Field field(e, 0, 1);
  std::set<std::vector<Word>> blocks;
  for (std::uint64_t record = 0; record < 1200; ++record) {
    const auto values =
        field.values(transfer_of(static_cast<int>(record % 2), record / 2, field.slab()));
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(values.data()) % 4096, 0U);
    for (auto block = values.begin(); block != values.end(); block += 1024)
      blocks.emplace(block, block + 1024);
  }
  EXPECT_EQ(blocks.size(), 1200U * 4);
}

TEST(Field, HoldsWholeNumbersThatAFloatKeepsExactlyWhereTheFileHasInts) {
  const Field field(experiment({{"grid", "600x600"}, {"layout", "source"}}), 0, 1);
  for (const Word word : field.values({0, field.slab()})) {
    const auto value = std::bit_cast<float>(word);
    ASSERT_TRUE(value > 0 && value < 0x1p24F && value == static_cast<float>(int(value)));
  }
}

TEST(Field, HoldsFiniteFloats) {
  const Field field(experiment({{"grid", "600x600"}}), 0, 1);
  for (const Word word : field.values({0, field.slab()}))
    ASSERT_TRUE(std::isfinite(std::bit_cast<float>(word)));
}

TEST(Field, AMismatchNamesItsCell) {
  const Field field(experiment({{"layout", "source"}}), 1, 1);
  Transfer t = {7, field.slab()};
  t.box.start[step] = 2;
  std::vector<Word> read(field.values(t).begin(), field.values(t).end());
  EXPECT_EQ(field.mismatch(t, read), "");
  read[61 * 20 + 5 * 20 + 3] = poison;
  EXPECT_TRUE(field.mismatch(t, read).starts_with("field_7[2,1,5,23] was written as "));
  EXPECT_TRUE(field.mismatch(t, read).ends_with("read as nothing"));
}

TEST(Hints, AValueMayHoldCommas) {
  EXPECT_EQ(parse_hints("cb_config_list=a:1,b:1, cb_nodes = 2"),
            (Hints{{"cb_config_list", "a:1,b:1"}, {"cb_nodes", "2"}}));
}

TEST(Hints, KeysMergeAndARepeatedKeyMultiplies) {
  EXPECT_EQ(combine_hints({"a=1", "b=2"}), (std::vector<Value>{"a=1,b=2"}));
  EXPECT_EQ(combine_hints({"a=1", "b=2", "a=3"}), (std::vector<Value>{"a=1,b=2", "a=3,b=2"}));
}

TEST(Hints, MalformedOnesAreRefused) {
  for (const char* text : {"a", "=1", "a=", "cb_buffer_size=16M", "cb_buffer_size=0"}) {
    EXPECT_THROW(parse_hints(text), SharedError) << text;
  }
}

// Its samples lie within a tenth of that rate.
Result written_at(double megabytes_per_second, const Fields& changes,
                  const std::vector<double>& seconds = {0.9, 1, 1, 1, 1.1}) {
  return Result{.parameters = a_case(changes), .labels = {"cache-unused"}}.verify(
      {{"write_bandwidth", rate_statistics(seconds, megabytes_per_second * 1e6, "B/s")}});
}

TEST(BestSettings, ClaimNoGainFromFewerThanFiveSamples) {
  const std::vector<double> four = {1, 1, 1, 1};
  const std::string line =
      best_settings({written_at(100, {{"layout", "source"}}, four), written_at(600, {}, four)})[0];
  EXPECT_TRUE(
      line.ends_with("4 samples of each setting cannot tell a gain from noise; add --samples 5."))
      << line;
}

TEST(BestSettings, ClaimNoGainWhereSamplesOverlap) {
  const std::string line =
      best_settings({written_at(100, {{"layout", "source"}, {"access", "independent"}}),
                     written_at(550, {{"layout", "source"}}), written_at(600, {})})[0];
  EXPECT_TRUE(
      line.ends_with("(within noise of 1 other setting); within noise of the source's best "
                     "settings, 6.00 times its worst."))
      << line;
}

TEST(BestSettings, GiveTheGainOverTheSourcesBestAndWorst) {
  const std::vector<std::string> lines =
      best_settings({written_at(100, {{"layout", "source"}, {"access", "independent"}}),
                     written_at(200, {{"layout", "source"}}), written_at(600, {{"chunks", "slab"}}),
                     written_at(900, {}).wrong("a wrong case is never the best")});
  EXPECT_EQ(lines, std::vector<std::string>{
                       "Best write for workload=checkpoint grid=4x3x61x40: 600 MB/s with "
                       "layout=tuned access=collective chunks=slab; 3.00 times the source's best "
                       "settings, 6.00 times its worst."});
}

TEST(Forewarning, ComesOnlyWhereALargeChunkMissesTheCache) {
  Fields large = {{"workload", "analysis"}, {"grid", "4x72x361x540"}, {"chunks", "step"}};
  EXPECT_NE(forewarning(experiment(large.set("cache", 32 << 20))), "");
  EXPECT_EQ(forewarning(experiment(large.set("cache", 64 << 20))), "");
  EXPECT_EQ(forewarning(experiment({{"workload", "analysis"}, {"chunks", "step"}})), "");
}

}  // namespace
}  // namespace shakedown::nc4
