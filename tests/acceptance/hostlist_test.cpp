#include <gmock/gmock.h>

#include "acceptance/signoff/campaign/host_file.hpp"
#include "acceptance/signoff/campaign/roster.hpp"
#include "common/base/text.hpp"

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

TEST(HostFile, OpensAsLaunchersSlurmAndSpreadsheetsWriteIt) {
  for (const char* text :
       {"n0 slot=1\nn1 slot=1",
        "n0 4 n1 4",
        "n0 slots=4 max-slots=8\nn1 ifhn=ib1",
        "  4 n0\n  4 n1",
        "NodeName=n0\nNodeName=n1",
        "NodeName=DEFAULT CPUs=2\nnodename=n[0-1] State=UNKNOWN\nPartitionName=all Nodes=ALL",
        "PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\nbatch* up 1-00:00:00 2 idle n0,n1",
        "NODELIST   NODES PARTITION STATE\nn0 1 batch* idle\nn1 1 batch* down*",
        "Sat Dec 26 08:00:00 2026\nNODELIST NODES PARTITION REASON\nn[0-1] 2 batch* Not responding",
        "NODELIST REASON\nn[0-1] see ticket 42",
        "PARTITION|NODELIST\nbatch|n[0-1]",
        "Hostname\nn0\nn1",
        "Rack,Nodes,BMC\nr1,n[0-1],n0-bmc",
        "Nodes\nn0 n1",
        "Host,Count\nn[0-1],2",
        "#,Host\n1,n0\n2,n1",
        "Ticket,Host\n#4711,n0 # new\n,n1",
        "Host,Peer\nn0,n1\nn1,n0",
        "Rack;Node\nr1;n0\n;\nr1;n1",
        "Serie;Host\n#NV;n0\n#BEZUG!;n1 #NEW\n########",
        "Serial;Host\n#####;n0\n#SPILL!;n1",
        "Serial,Host\nA1,n0 # new\n#N/A,n1\n#A3,n2",
        "Compute nodes,\nHost,Rack\n\"n0\",1\nn1,"}) {
    EXPECT_THAT(parse_host_file(text, "f"), ElementsAre("n0", "n1")) << text;
  }
}

TEST(HostFile, SlurmSaysWhatANodeCallsItself) {
  const char* shown =
      "NodeName=n0 Arch=x86_64\n   NodeAddr=10.0.0.1 NodeHostName=ip-1\n   OS=Linux 5.14 #1\n";
  EXPECT_THAT(parse_host_file(shown, "f"), ElementsAre("n0", "n0=ip-1"));
  EXPECT_THAT(parse_host_file("NodeName=n0\nn0=ip-1", "f"), ElementsAre("n0", "n0=ip-1"));
}

TEST(HostFile, WhatMayBeNoHostIsRefusedByLine) {
  for (const char* text : {"\nbatch up infinite 2 idle n[0-1]",
                           "\nn0 1 batch idle",
                           "Host=n0\nHost=n9",
                           "\nn0 n1=ip-1",
                           "NodeName=n0\nn1",
                           "\nCompute nodes\nn0",
                           "STATE NODELIST\nidle for now n0",
                           "\nNodeName=n0, n1 CPUs=4",
                           "NodeName=n0\nNodeName = n1",
                           "NodeName=n0\nNodes=n1",
                           "NodeName=n0\ngpu1 slots=4",
                           "NodeName=n0\n\"NodeName=gpu1 Feature=a,b\"",
                           "NodeName=n0\nNodName=gpu1",
                           "NodeName=n0\nHostName=gpu1",
                           "NodeName=n0\ngpu.conf:NodeName=gpu1",
                           "\nn01..n08",
                           "Host,Host\nn0,n1",
                           "Host,Host\n101,102",
                           "NODELIST NODES\nn0,n1 8",
                           "NODELIST STATE\nn0,n1, idle",
                           "Host,Count\nn[0-1],3",
                           "n0\nn1 slots=4n2 slots=4",
                           "NodeName=n0\nNodeName=n1 CPUs=4NodeName=n2",
                           "Host Rack\nn07 n08 r2",
                           "Host Rack\nn3 An4 B",
                           "Host Rack\nn3 A gpu1 B",
                           "Host,Note\n,n4",
                           "Hosts,GPU hosts\nn0,gpu1",
                           "Host,GPU host\nn0,gpu1",
                           "NodeName=n0\nNodeNames=n1",
                           "Rack,Hosts,Note\nr2,n4,n5",
                           "n0\n#REF!",
                           "Hosts for acceptance\nn0 n1 n2",
                           "\nNodeName=n[1-3] n4 CPUs=4",
                           "\ncn[001-003],005",
                           "\ncn[001-003] 005",
                           "\nn3,4,5",
                           "\nn3, 4",
                           "\nn[1-3] 5 6",
                           "\nn1 n2 3",
                           "Host\n\"cn003,004\"",
                           "NODELIST STATE\nn7, m8 idle"}) {
    EXPECT_THAT([&] { parse_host_file(text, "f"); },
                ThrowsMessage<SharedError>(HasSubstr("f, line 2")))
        << text;
  }
}

TEST(Roster, ADomainMayBeMissingOnOneSideButMayNotDiffer) {
  const Roster roster({"n1", "n2.a.org", "n3.a.org", "n3.b.org", "N1"});
  const auto spelling = [&](const std::string& name) {
    const std::optional<Id> host = roster.find(name);
    return host ? roster.names()[*host] : name;
  };
  EXPECT_EQ(roster.names().size(), 4U);
  EXPECT_EQ(spelling("N1.a.org"), "n1");
  EXPECT_EQ(spelling("n2"), "n2.a.org");
  EXPECT_EQ(spelling("n2.b.org"), "n2.b.org");
  EXPECT_EQ(spelling("n3"), "n3");
  EXPECT_EQ(spelling("n10"), "n10");
}

}  // namespace
}  // namespace shakedown::signoff
