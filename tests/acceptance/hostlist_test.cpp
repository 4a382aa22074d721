#include "acceptance/signoff/campaign/roster.hpp"

#include <gmock/gmock.h>

#include "common/base/error.hpp"

namespace shakedown::signoff {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Hostlist, RangesKeepTheirPadding) {
  EXPECT_THAT(expand_hostlist("n[08-10,007],login"),
              ElementsAre("n08", "n09", "n10", "n007", "login"));
  EXPECT_THAT(expand_hostlist("n[9-10]"), ElementsAre("n9", "n10"));
}

TEST(Hostlist, SeveralBracketsMultiply) {
  EXPECT_THAT(expand_hostlist("r[1-2]n[0,5]-ib"),
              ElementsAre("r1n0-ib", "r1n5-ib", "r2n0-ib", "r2n5-ib"));
}

TEST(Hostlist, MalformedListsAreRefused) {
  for (const char* list : {"n[1-", "n[]", "n1]", "n[3-1]", "n[a-c]", "n[1-2-3]", "n[[1]]", "n*"}) {
    EXPECT_THROW(expand_hostlist(list), SharedError) << list;
  }
}

TEST(Hostlist, AbsurdListsAreRefusedBeforeTheyAreExpanded) {
  for (const char* list : {"n[1-999999999999]", "r[1-9999]n[1-9999]"}) {
    EXPECT_THAT([&] { expand_hostlist(list); }, ThrowsMessage<SharedError>(HasSubstr("1000000")));
  }
}

TEST(HostFile, CommentsAndSlotCountsAreNotHosts) {
  EXPECT_THAT(parse_host_file("\xef\xbb\xbf# rack 1\r\nn[1-2] # new\r\n\r\nn3 slots=4\nn4:64", "f"),
              ElementsAre("n1", "n2", "n3", "n4"));
}

TEST(HostFile, AMistakeNamesItsLine) {
  EXPECT_THAT([] { parse_host_file("n1\nn[2\n", "hosts.txt"); },
              ThrowsMessage<SharedError>(HasSubstr("hosts.txt, line 2")));
}

TEST(Roster, ADomainMayBeMissingOnOneSideButMayNotDiffer) {
  const Roster roster({"n1", "n2.a.org", "n3.a.org", "n3.b.org", "N1"});
  const auto spelling = [&](const std::string& name) { return roster.spelling(name); };
  EXPECT_EQ(roster.names().size(), 4U);
  EXPECT_EQ(spelling("N1.a.org"), "n1");
  EXPECT_EQ(spelling("n2"), "n2.a.org");
  EXPECT_EQ(spelling("n2.b.org"), "n2.b.org");
  EXPECT_EQ(spelling("n3"), "n3");
  EXPECT_EQ(spelling("n10"), "n10");
}

}  // namespace
}  // namespace shakedown::signoff
