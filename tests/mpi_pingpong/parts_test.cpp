#include <gmock/gmock.h>

#include <map>
#include <set>
#include <sstream>

#include "common/base/text.hpp"
#include "mpi_pingpong/buffers.hpp"
#include "mpi_pingpong/payload.hpp"
#include "mpi_pingpong/plan.hpp"
#include "mpi_pingpong/tournament.hpp"

namespace shakedown::pingpong {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Pairing, AnOddCountLeavesTheLastRankOut) {
  EXPECT_EQ(rank_pairs(Pairing::halves, 5), (Round{{0, 2}, {1, 3}}));
  EXPECT_EQ(rank_pairs(Pairing::neighbors, 5), (Round{{0, 1}, {2, 3}}));
}

TEST(Tournament, EveryTwoPlayersMeetOnceAndNobodyPlaysTwiceInARound) {
  for (int players = 2; players <= 33; ++players) {
    const Tournament tournament(players, 7);
    std::multiset<std::pair<int, int>> met;
    for (int number = 0; number < Tournament::rounds(players); ++number) {
      std::set<int> busy;
      for (const auto [a, b] : tournament.round(number)) {
        EXPECT_TRUE(busy.insert(a).second && busy.insert(b).second);
        met.insert(std::minmax(a, b));
      }
    }
    EXPECT_EQ(met.size(), players * (players - 1) / 2);
    for (int a = 0; a < players; ++a) {
      for (int b = a + 1; b < players; ++b) EXPECT_EQ(met.count({a, b}), 1);
    }
  }
}

TEST(Tournament, TheSeedDrawsTheRounds) {
  EXPECT_EQ(Tournament(64, 1).round(0), Tournament(64, 1).round(0));
  EXPECT_NE(Tournament(64, 1).round(0), Tournament(64, 2).round(0));
}

TEST(Tournament, EveryPlayerIsFirstInHalfOfItsPairs) {
  std::map<int, int> firsts;
  for (int number = 0; number < 9; ++number) {
    for (const Pair pair : Tournament(9, 3).round(number)) ++firsts[pair.first];
  }
  for (int player = 0; player < 9; ++player) EXPECT_EQ(firsts[player], 4);
}

TEST(Rounds, PastAMillionPairsItAsksForASample) {
  EXPECT_EQ(rounds_to_run({}, 1414), 1413);  // 998,991 pairs
  EXPECT_THAT([] { rounds_to_run({}, 1415); }, ThrowsMessage<SharedError>(HasSubstr("--rounds")));
  EXPECT_EQ(rounds_to_run({.rounds = 488}, 4096), 488);
  const auto too_many = [] { rounds_to_run({.rounds = 489}, 4096); };
  EXPECT_THAT(too_many, ThrowsMessage<SharedError>(HasSubstr("at most 488")));
}

TEST(Rounds, ASampleIsNoLargerThanTheWhole) { EXPECT_EQ(rounds_to_run({.rounds = 50}, 8), 7); }

Plan stream_plan(std::uint64_t size, bool samples_given) {
  Settings settings;
  settings.samples = 10'000;
  settings.samples_given = samples_given;
  return make_plan({.test = Test::stream, .size = size, .window = 64}, settings, false);
}

TEST(Plan, DefaultSamplesMoveAtMostAGibibyteButGivenOnesAreKept) {
  EXPECT_EQ(stream_plan(0, false).samples, 10'000);
  EXPECT_EQ(stream_plan(1 << 20, false).samples, 16);
  EXPECT_EQ(stream_plan(1 << 30, false).samples, 5);
  EXPECT_EQ(stream_plan(1 << 30, true).samples, 10'000);
}

TEST(Plan, AWindowOfLongMessagesTakesTheMemoryOfOne) {
  EXPECT_EQ(stream_plan(3ULL << 30, false).buffer_bytes(), (3ULL << 30) + last_sample_shift);
}

TEST(Payload, TheFirstBadByteIsFoundAtAnyOffset) {
  std::vector<std::byte> message(2051);
  for (const std::size_t offset : {0, 7, 1023, 1024, 2050}) {
    fill(message, {5});
    EXPECT_FALSE(first_bad_byte(message, {5}));
    message.back() ^= std::byte{0x01};
    message[offset] ^= std::byte{0x80};
    const BadByte bad = first_bad_byte(message, {5}).value();
    EXPECT_EQ(bad.offset, offset);
    EXPECT_EQ((bad.expected ^ bad.found) & 0x80, 0x80);
  }
}

TEST(Payload, PoisonAndEarlierSamplesDifferFromTheLastSampleInEveryByte) {
  std::vector<std::byte> whole(10'001 + last_sample_shift), last(10'001), poisoned(10'001);
  fill(whole, {9});
  fill(last, {9, last_sample_shift});
  poison(poisoned, {9, last_sample_shift});
  for (std::size_t i = 0; i < last.size(); ++i) {
    ASSERT_EQ(last[i], whole[i + last_sample_shift]);
    ASSERT_NE(last[i], whole[i]);
    ASSERT_EQ(last[i], ~poisoned[i]);
  }
}

TEST(Payload, AnotherKeysMessageDoesNotPass) {
  std::vector<std::byte> message(8);
  fill(message, {2});
  EXPECT_TRUE(first_bad_byte(message, {4}));
}

TEST(Buffers, HugePagesAreReadFromTheirOwnMappingOnly) {
  const std::string smaps =
      "7f0000000000-7f0000200000 rw-p 00000000 00:00 0\nAnonHugePages:      2048 kB\n"
      "7f0000200000-7f0000a00000 rw-p 00000000 00:00 0\nRss: 8192 kB\nAnonHugePages: 4096 kB\n";
  std::istringstream first(smaps), second(smaps);
  EXPECT_EQ(huge_bytes_at(first, 0x7f0000200000), 4 << 20);
  EXPECT_EQ(huge_bytes_at(second, 0x7f0000a00000), 0);
}

}  // namespace
}  // namespace shakedown::pingpong
