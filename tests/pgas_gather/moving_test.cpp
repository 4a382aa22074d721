#include <gtest/gtest.h>
#include <unistd.h>

#include <bit>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "pgas_gather/loops.hpp"
#include "pgas_gather/verify.hpp"

namespace shakedown::pgas {
namespace {

constexpr std::array ops = {Op::gather, Op::scatter, Op::copy, Op::gs};

Access access_of(std::vector<Index> offsets, std::uint64_t delta, std::uint64_t count,
                 std::uint64_t wrap) {
  const auto largest =
      static_cast<std::uint64_t>(*std::max_element(offsets.begin(), offsets.end()));
  const Shape shape{offsets.size(), count, delta, wrap, count, largest + delta * (count - 1) + 1};
  const bool repeats = overlaps(offsets, delta, count);
  // What gs reads: the same runs turned by a third, so that they end in other places.
  std::vector<Index> sources = offsets;
  std::rotate(sources.begin(), sources.begin() + std::ssize(sources) / 3, sources.end());
  Access access{shape, std::move(offsets), repeats, std::move(sources)};
  access.source_delta = delta + 2;
  access.source_extent = shape.extent + 2 * (count - 1);
  return access;
}

// Short and long rows, with runs, repeats and overlaps.
std::vector<Access> assorted_accesses() {
  std::mt19937 random(1);
  std::vector<Access> all;
  for (const std::size_t length : {1, 3, 8, 16, 21, 100, 1500}) {
    for (const unsigned mean_run : {1, 12, 5000}) {
      std::vector<Index> offsets = {3};
      while (offsets.size() < length) {
        const bool jump = random() % mean_run == 0;
        offsets.push_back(jump ? static_cast<Index>(random() % (2 * length)) : offsets.back() + 1);
      }
      all.push_back(access_of(offsets, 0, 1, 1));
      for (const std::uint64_t delta : {0, 1, 6, 4000}) {
        all.push_back(access_of(offsets, delta, length < 1000 ? 23 : 4, 1 + all.size() % 3));
      }
    }
  }
  return all;
}

// Spatter's definition.
void reference(Op op, const Access& access, const double* from, double* to) {
  for (std::uint64_t i = 0; i < access.count; ++i) {
    for (std::uint64_t j = 0; j < access.length; ++j) {
      const std::uint64_t indexed = access.offsets[j] + access.delta * i;
      const std::uint64_t packed = j + access.length * (i % access.wrap);
      const std::uint64_t read =
          op == Op::gs ? access.sources[j] + access.source_delta * i : indexed;
      to[op == Op::gather ? packed : indexed] = from[op == Op::scatter ? packed : read];
    }
  }
}

std::uint64_t size_of(const Access& access, bool packed) {
  return packed ? access.wrap * access.length : access.extent;
}

std::uint64_t source_size(const Access& access, Op op) {
  return op == Op::gs ? access.source_extent : size_of(access, op == Op::scatter);
}

TEST(Loops, EachLeavesWhatTheDefinitionDoes) {
  std::set<std::string> tried;
  for (const Access& access : assorted_accesses()) {
    for (const Op op : ops) {
      Stencil stencil{access.offsets};
      if (op == Op::gs) stencil.sources = access.sources;
      stencil.find_runs();
      std::vector<double> from(source_size(access, op));
      std::vector<double> expected(size_of(access, op == Op::gather));
      std::iota(from.begin(), from.end(), 1);
      reference(op, access, from.data(), expected.data());
      for (const Loop& loop : candidate_loops(op, stencil)) {
        std::vector<double> to(expected.size());
        loop.move(stencil, {from.data(), to.data(), access.delta, access.count, access.wrap,
                            access.source_delta});
        ASSERT_TRUE(to == expected) << loop.name << " on " << access.length << " columns";
        tried.insert(loop.name);
      }
    }
  }
  EXPECT_TRUE(tried.contains("blocks"));
  EXPECT_TRUE(tried.contains("unrolled"));
}

TEST(Loops, TheFastestInTheTrialIsChosen) {
  const std::vector<Loop> loops = {{"slow", nullptr}, {"quick", nullptr}, {"slow", nullptr}};
  const auto trial = [](const Loop& loop, const Batch&) {
    if (std::string(loop.name) == "slow") usleep(50'000);
  };
  EXPECT_STREQ(fastest_loop(loops, {.length = 1 << 20}, trial).name, "quick");
}

TEST(Layers, NeverRepeatAnElementAndKeepTheLastWriter) {
  using Writer = std::pair<std::uint64_t, Index>;
  for (const Access& access : assorted_accesses()) {
    const std::uint64_t rows = access.delta == 0 ? 1 : access.count;
    std::map<std::uint64_t, Writer> in_order, by_layers;
    for (std::uint64_t i = 0; i < rows; ++i) {
      for (const Index j : dense_offsets(access.length)) {
        in_order[access.offsets[j] + access.delta * i] = {i, j};
      }
    }
    for (const auto& layer : disjoint_layers(access.offsets, access.delta, rows)) {
      std::set<std::uint64_t> written;
      for (const Index j : layer) {
        for (std::uint64_t i = 0; i < rows; ++i) {
          ASSERT_TRUE(written.insert(access.offsets[j] + access.delta * i).second);
          by_layers[access.offsets[j] + access.delta * i] = {i, j};
        }
      }
    }
    EXPECT_TRUE(by_layers == in_order);
    EXPECT_EQ(access.overlaps, in_order.size() < access.count * access.length);
  }
}

TEST(BytesReached, CountsEachCacheLineOnce) {
  EXPECT_EQ(bytes_reached(access_of({0, 1, 7}, 1000, 10, 1), 1 << 20), 10 * 64);
  EXPECT_EQ(bytes_reached(access_of({0, 8}, 8, 10, 1), 1 << 20), 11 * 64);
}

// A right answer, ready to be spoiled.
struct Moved {
  Moved(Op operation, Access how)
      : op(operation),
        access(std::move(how)),
        source(source_size(access, op)),
        destination(size_of(access, op == Op::gather)) {
    fill(source.array(), 0x1234'5678'9abc'def0);
    fill(destination.array(), keys.poison);
    reference(op, access, source.array().data, destination.array().data);
  }
  std::string check() const {
    return check_destination(destination.array(), op, access, access.batch_at(0), keys);
  }
  Keys keys{0x1234'5678'9abc'def0, 0x0fed'cba9'8765'4321};
  Op op;
  Access access;
  Buffer source, destination;
};

TEST(Check, PassesRightAnswers) {
  for (const Access& access : assorted_accesses()) {
    for (const Op op : ops) EXPECT_EQ(Moved(op, access).check(), "");
  }
}

TEST(Check, SeesOneBitInThePatternOutsideItOrInAGuard) {
  const Access access = access_of({0, 9, 9, 2}, 2, 5, 2);
  for (const Op op : ops) {
    const auto size = static_cast<std::int64_t>(size_of(access, op == Op::gather));
    for (std::int64_t at = -Array::guard; at < size + Array::guard; ++at) {
      const Moved moved(op, access);
      *reinterpret_cast<unsigned char*>(moved.destination.array().data + at) ^= 1;
      EXPECT_NE(moved.check(), "") << at;
    }
  }
}

TEST(Check, RefusesAnEarlierWritersValue) {
  const Moved moved(Op::scatter, access_of({5, 5}, 0, 1, 1));
  moved.destination.array().data[5] = moved.source.array().data[0];
  EXPECT_NE(moved.check(), "");
}

TEST(Check, RefusesAnotherSamplesData) {
  for (const Op op : ops) {
    Moved moved(op, access_of({0, 1}, 2, 3, 3));
    moved.keys.source = 0x7777'7777'7777'7777;
    EXPECT_NE(moved.check(), "");
  }
}

TEST(Check, HasDataThatTakesEveryBitToBothValues) {
  const Buffer buffer(64);
  fill(buffer.array(), 0x1234'5678'9abc'def0);
  std::uint64_t ones = 0, zeros = 0;
  for (std::size_t i = 0; i < buffer.array().size; ++i) {
    const auto bits = std::bit_cast<std::uint64_t>(buffer.array().data[i]);
    ones |= bits;
    zeros |= ~bits;
  }
  EXPECT_EQ(ones & zeros, UINT64_MAX);
}

TEST(Check, SaysWhenNothingArrived) {
  const Moved moved(Op::gather, access_of({4}, 0, 1, 1));
  fill(moved.destination.array(), moved.keys.poison);
  EXPECT_EQ(moved.check(), "element 0 (index 4) never arrived");
}

}  // namespace
}  // namespace shakedown::pgas
