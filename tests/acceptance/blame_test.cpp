#include "acceptance/signoff/judging/blame.hpp"

#include <gmock/gmock.h>

#include <deque>

namespace shakedown::signoff {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The hosts that are blamed when every pair is tried.
std::vector<Id> blamed_among(Id hosts, const std::function<bool(Id, Id)>& fails) {
  std::deque<std::vector<Id>> pairs;
  std::vector<Trial> trials;
  for (Id a = 0; a < hosts; ++a) {
    for (Id b = a + 1; b < hosts; ++b) {
      trials.push_back({&pairs.emplace_back(std::vector{a, b}), fails(a, b)});
    }
  }
  const Campaign campaign{};
  Inquest inquest(campaign);
  inquest.hear(trials, "fails", false, [](std::size_t) { return ""; });
  const Blame blame = inquest.close();
  std::vector<Id> blamed;
  blamed.reserve(blame.nodes.size());
  for (const auto& entry : blame.nodes) blamed.push_back(entry.first);
  return blamed;
}

TEST(Blame, SlowNodesAreNamedExactlyWhileTwoHealthyOnesRemain) {
  for (Id hosts = 3; hosts <= 9; ++hosts) {
    std::vector<Id> slow;
    while (slow.size() + 2 < hosts) {
      slow.push_back(static_cast<Id>(slow.size()));
      EXPECT_EQ(blamed_among(hosts, [&](Id a, Id) { return a < slow.size(); }), slow) << hosts;
    }
  }
}

TEST(Blame, OneSlowLinkAccusesNeitherEnd) {
  for (const Id hosts : {2, 3, 8}) {
    EXPECT_THAT(blamed_among(hosts, [](Id a, Id b) { return a == 0 && b == 1; }), IsEmpty());
  }
}

TEST(Blame, AFabricThatIsSlowEverywhereAccusesNoOne) {
  EXPECT_THAT(blamed_among(8, [](Id, Id) { return true; }), IsEmpty());
}

TEST(Blame, SlowLinksBetweenSwitchesAccuseNoOne) {
  EXPECT_THAT(blamed_among(12, [](Id a, Id b) { return a / 4 != b / 4; }), IsEmpty());
  EXPECT_THAT(blamed_among(10, [](Id a, Id b) { return a / 4 != b / 4; }), IsEmpty());
}

TEST(Blame, OneLuckyPairDoesNotClearASlowNode) {
  EXPECT_THAT(blamed_among(8, [](Id a, Id b) { return a == 0 && b != 5; }), ElementsAre(0));
}

}  // namespace
}  // namespace shakedown::signoff
