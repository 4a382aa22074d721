#include "kokkos_umap/experiment.hpp"

#include <gtest/gtest.h>

#include "common/base/text.hpp"

namespace shakedown::umap {
namespace {

Experiment experiment(double capacity, double fill, double duplicates, const char* op = "insert") {
  return make_experiment({{"table", "flat"},
                          {"op", op},
                          {"keys", "far"},
                          {"capacity", capacity},
                          {"fill", fill},
                          {"duplicates", duplicates}});
}

TEST(Experiment, KeysAreCapacityTimesFillToTheNearest) {
  EXPECT_EQ(experiment(100, 0.29, 1).keys, 29U);
  EXPECT_EQ(experiment(1000, 1.25, 4).timed_operations(), 5000U);
}

TEST(Experiment, EraseTimesHalfOfTheKeysAndAtLeastOne) {
  EXPECT_EQ(experiment(1000, 1, 4, "erase").timed_operations(), 2000U);
  EXPECT_EQ(experiment(1, 1, 1, "erase").timed_operations(), 1U);
}

TEST(Experiment, NoKeysIsRefused) { EXPECT_THROW(experiment(10, 0.01, 1), SharedError); }

TEST(Experiment, OperationsAreRefusedExactlyPast32Bits) {
  EXPECT_EQ(experiment(65537, 1, 65535).timed_operations(), 0xffffffffU);
  EXPECT_THROW(experiment(65536, 1, 65536), SharedError);
}

TEST(Experiment, KeysAreRefusedExactlyPastTheLimit) {
  EXPECT_EQ(experiment(1 << 29, 2, 1).keys, most_keys);
  EXPECT_THROW(experiment((1 << 29) + 1, 2, 1), SharedError);
}

}  // namespace
}  // namespace shakedown::umap
