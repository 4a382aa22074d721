#include <gmock/gmock.h>

#include "common/base/text.hpp"
#include "tests/common/fixtures.hpp"

namespace shakedown {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string plain =
    "id,miniapp,where,metric,stat,op,limit,unit\n"
    "NET-1,mpi_pingpong,size=8,latency,median,<=,1.5,us\n";

std::string utf16(const std::string& ascii) {
  std::string bytes = "\xff\xfe";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

TEST(Contract, OpensAsSpreadsheetsAndPeopleSaveIt) {
  const std::string semicolons = replace_all(plain, ",", ";");
  for (const std::string& text : std::vector<std::string>{
           plain, "\ufeff" + plain, utf16(plain), replace_all(plain, "\n", "\r\n"),
           replace_all(plain, "\n", "\r"), replace_all(plain, ",", "\t"),
           replace_all(plain, ",", " , "), replace_all(plain, "\n", ",,\n,,,\n\n"),
           replace_all(semicolons, "1.5", "1,5"), replace_all(plain, "1.5", "\"1,5\""),
           "Annex B, network\n\n" + plain, "sep=;\n" + semicolons, plain + "# agreed in May\n",
           replace_all(replace_all(plain, "<=", "≤"), "us", "µs"),
           replace_all(plain, "us", "\xb5s"),
           std::string("Unit,LIMIT,Op,Stat,Metric,Where,Miniapp,ID\n"
                       "us,1.5,<=,Median,Latency,Size = 8,MPI_PingPong,NET-1")}) {
    SCOPED_TRACE(text);
    const std::vector<BoundClause> bound =
        bind_clauses(parse_contract(text, "c.csv"), network_schema());
    ASSERT_EQ(bound.size(), 1);
    EXPECT_EQ(bound[0].clause.id, "NET-1");
    EXPECT_EQ(bound[0].clause.op, Op::at_most);
    EXPECT_EQ(bound[0].clause.limit, 1.5e-6);
    EXPECT_EQ(bound[0].cases, (std::vector<Case>{{{"test", "pingpong"}, {"size", 8}}}));
  }
}

TEST(Contract, MistakeGetsItsLineAndCause) {
  for (const auto& [row, cause] : std::vector<std::pair<std::string, std::string>>{
           {"B,pingpong,,latency,median,<=,1,us", "not one of mpi_pingpong"},
           {"B,mpi_pingpong,sise=8,latency,median,<=,1,us", "valid: test, size"},
           {"B,mpi_pingpong,,speed,median,<=,1,us", "valid: latency, bandwidth"},
           {"B,mpi_pingpong,,latency,average,<=,1,us", "not one of median"},
           {"B,mpi_pingpong,,latency,median,=,1,us", "not one of <=,"},
           {"B,mpi_pingpong,,latency,median,<=,,us", "limit: the cell is empty"},
           {"B,mpi_pingpong,,latency,median,<=,\"1,000\",us", "ambiguous"},
           {"B,mpi_pingpong,,latency,median,<=,1,000,us", "comma inside the limit"},
           {"B,mpi_pingpong,,latency,median,<=,nan,us", "not a number"},
           {"B,mpi_pingpong,,latency,median,<=,1,GB/s", "valid: s, ms"},
           {"B,mpi_pingpong,,bandwidth,median,>=,1,gb/s", "letter case matters"},
           {"B,mpi_pingpong,,latency,median,<=,1,us,0", "at least 1"},
           {"B,mpi_pingpong,size>=8,latency,median,<=,1,us", "an axis takes ="},
           {"B,mpi_pingpong,size=8 size=9,latency,median,<=,1,us", "given twice"},
           {"B,mpi_pingpong,link=internode,latency,median,<=,1,us", "valid: inter-node"},
           {"B,mpi_pingpong,\"test=stream size=0,8\",latency,median,<=,1,us", "no case has size=0"},
           {"B,mpi_pingpong,\"size=8,latency,median,<=,1,us", "never closed"},
           {"a,mpi_pingpong,,latency,median,<=,1,us", "line 2 has this id"}}) {
    const std::string rows = "A,mpi_pingpong,,latency,median,<=,1,us\n" + row;
    EXPECT_THAT(refusal([&] { bound_clauses(rows); }),
                AllOf(HasSubstr("c.csv, line 3"), HasSubstr(cause)));
  }
}

TEST(Contract, ClauseAboveTheHeaderIsNotTakenForATitle) {
  const std::string text = "A,mpi_pingpong,,latency,median,<=,1,us\n" + plain;
  EXPECT_THAT(refusal([&] { parse_contract(text, "c.csv"); }), HasSubstr("no header above"));
}

TEST(Contract, TitlesAndOtherColumnsAreKeptAsText) {
  const std::string text =
      replace_all(replace_all(plain, "unit\n", "unit,Owner\n"), "us\n", "us,IT\n");
  const Contract contract = parse_contract("sep=,\nAnnex B,,network\n# draft\n" + text, "c.csv");
  EXPECT_THAT(contract.titles, testing::ElementsAre("Annex B, network", "draft"));
  EXPECT_EQ(contract.clauses.at(0).notes, (Fields{{"Owner", "IT"}}));
  EXPECT_EQ(contract.clauses.at(0).doubt, "");
}

TEST(Contract, MoreThanTenThousandClausesAreRefused) {
  std::string rows;
  for (int i = 0; i <= 10'000; ++i) {
    rows += std::to_string(i) + ",pgas_gather,,bandwidth,median,>=,1,MB/s\n";
  }
  EXPECT_THAT(refusal([&] { bound_clauses(rows); }), HasSubstr("more than 10000 clauses"));
}

TEST(Contract, OpenAxisMeansAllOfItsDefaults) {
  EXPECT_EQ(bound_clauses("A,mpi_pingpong,test=stream,bandwidth,mean,>=,1,MB/s").at(0).cases,
            (std::vector<Case>{{{"test", "stream"}, {"size", 8}, {"window", 64}},
                               {{"test", "stream"}, {"size", 1024}, {"window", 64}}}));
}

}  // namespace
}  // namespace shakedown
