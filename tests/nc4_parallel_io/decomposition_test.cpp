#include "nc4_parallel_io/decomposition.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace shakedown::nc4 {
namespace {

constexpr Extents production = {4, 72, 361, 540};

TEST(Slabs, HoldEveryCellOnceForAnyNumberOfRanks) {
  for (const Extents grid : {Extents{1, 1, 1, 1}, {1, 1, 5, 7}, {1, 3, 2, 9}, {1, 7, 4, 1}}) {
    for (const auto slab_of : {source_slab, tuned_slab}) {
      for (int ranks = 1; ranks <= 60; ++ranks) {
        std::vector<int> holders(cells(grid));
        for (int rank = 0; rank < ranks; ++rank) {
          const Box slab = slab_of(grid, rank, ranks);
          for (std::uint64_t i = 0; i < cells(slab.count); ++i) {
            ++holders.at(Box{.count = grid}.index_of(slab.cell_at(i)));
          }
        }
        EXPECT_EQ(holders, std::vector<int>(cells(grid), 1)) << ranks << " ranks";
      }
    }
  }
}

TEST(Slabs, TheSourceSplitsColumns) {
  const Box slab = source_slab(production, 3, 4);
  EXPECT_EQ(slab.start, (Extents{0, 0, 0, 405}));
  EXPECT_EQ(slab.count, (Extents{1, 72, 361, 135}));
  EXPECT_TRUE(source_slab(production, 540, 541).empty());
}

TEST(Slabs, TunedSplitsLevelsWhereTheyDivide) {
  const Box slab = tuned_slab(production, 3, 4);
  EXPECT_EQ(slab.start, (Extents{0, 54, 0, 0}));
  EXPECT_EQ(slab.count, (Extents{1, 18, 361, 540}));
}

TEST(Slabs, TunedKeepsTensOfThousandsOfRanksEvenlyBusy) {
  for (const int ranks : {73, 1000, 25'993, 65'536}) {
    std::uint64_t total = 0, least = UINT64_MAX, most = 0;
    // A prime stride keeps the test quick, and still meets every kind of group.
    const int stride = ranks > 1000 ? 97 : 1;
    for (int rank = ranks - 1; rank >= 0; rank -= stride) {
      const std::uint64_t size = cells(tuned_slab(production, rank, ranks).count);
      total += size;
      least = std::min(least, size);
      most = std::max(most, size);
    }
    const double mean = 72.0 * 361 * 540 / ranks;
    EXPECT_GT(least, mean / 2.5) << ranks;
    EXPECT_LT(most, mean * 1.25) << ranks;
    EXPECT_TRUE(stride > 1 || total == 72UL * 361 * 540);
  }
}

TEST(Cut, PiecesFollowOneAnotherAndKeepUnderTheLimit) {
  const Box slab = {{0, 2, 1, 3}, {1, 3, 5, 7}};
  for (std::uint64_t most = 1; most <= 110; ++most) {
    std::uint64_t next = 0;
    for (const Box& piece : cut(slab, most)) {
      const std::uint64_t size = cells(piece.count);
      EXPECT_LE(size, most);
      EXPECT_EQ(slab.index_of(piece.start), next);
      EXPECT_EQ(slab.index_of(piece.cell_at(size - 1)), next + size - 1);
      next += size;
    }
    EXPECT_EQ(next, 105U);
  }
}

TEST(Cut, ASlabPast32BitsLosesNothing) {
  std::uint64_t total = 0;
  for (const Box& piece : cut({.count = {1, 1, 1, 5'000'000'000}}, 1 << 20)) {
    total += cells(piece.count);
  }
  EXPECT_EQ(total, 5'000'000'000U);
}

TEST(Readers, ReadFromAnotherNodeWhereverRanksArePlaced) {
  for (const std::vector<int>& nodes :
       {std::vector{0, 0, 1, 1}, {0, 1, 0, 1}, {0, 0, 0, 1, 1, 2, 2}, {0, 1, 2}}) {
    std::set<int> writers;
    for (int rank = 0; rank < std::ssize(nodes); ++rank) {
      const int writer = writer_read_by(rank, nodes);
      EXPECT_NE(nodes[writer], nodes[rank]);
      writers.insert(writer);
    }
    EXPECT_EQ(writers.size(), nodes.size());
  }
}

TEST(Readers, OnOneNodeReadTheNextRanksSlab) {
  EXPECT_EQ(writer_read_by(0, {0, 0, 0}), 1);
  EXPECT_EQ(writer_read_by(2, {0, 0, 0}), 0);
}

TEST(Stretches, WholeRowsOfAContiguousVariableAreOne) {
  const Extents grid = {1, 1, 4, 6};
  EXPECT_EQ(stretches({{0, 0, 1, 0}, {1, 1, 2, 6}}, grid, grid),
            (std::vector<Stretch>{{6, 0, 12}}));
}

TEST(Stretches, FollowTheChunksInFileOrder) {
  // Two chunks of 2 x 4 hold a grid of 2 x 6; the second has two columns to spare.
  EXPECT_EQ(stretches({{0, 0, 0, 3}, {1, 1, 2, 3}}, {1, 1, 2, 6}, {1, 1, 2, 4}),
            (std::vector<Stretch>{{3, 0, 1}, {7, 3, 1}, {8, 1, 2}, {12, 4, 2}}));
}

}  // namespace
}  // namespace shakedown::nc4
