#include <gmock/gmock.h>

#include "common/base/text.hpp"
#include "tests/common/fixtures.hpp"

namespace shakedown {
namespace {

using testing::HasSubstr;

std::string values_of(AxisKind kind, const std::string& text) {
  std::vector<std::string> values;
  for (const Value& value :
       parse_axis_values({"x", kind, "", "", {"whole", "half"}, "", 0}, text)) {
    values.push_back(value.text());
  }
  return join(values, " ");
}

std::string cases_of(const Selection& selection) {
  std::vector<std::string> cases;
  for (const Case& c : expand_cases(network_schema(), selection)) cases.push_back(c.str());
  return join(cases, "; ");
}

TEST(Sizes, DecimalAndBinaryPrefixesDiffer) {
  EXPECT_EQ(parse_bytes("1kB"), 1000);
  EXPECT_EQ(parse_bytes("1.5 MB"), 1'500'000);
  for (const char* text : {"4KiB", "4Ki", "4K"}) EXPECT_EQ(parse_bytes(text), 4096) << text;
}

TEST(Sizes, BareNumberTakesTheAxisUnit) {
  EXPECT_EQ(parse_bytes("32", "MiB"), 32 << 20);
  EXPECT_EQ(parse_bytes("32B", "MiB"), 32);
}

TEST(Sizes, AmbiguousOrImpossibleOnesAreRefused) {
  for (const char* text : {"1KB", "1kb", "1Mb", "-1", "0.5", "nan", "inf", "1e400", "16PiB", ""}) {
    EXPECT_THROW(parse_bytes(text), SharedError) << text;
  }
}

TEST(Units, BitsAreAnEighthOfBytes) {
  EXPECT_EQ(parse_unit("Gb/s").factor, 1e9 / 8);
  EXPECT_EQ(parse_unit("GB/s").factor, 1e9);
  EXPECT_EQ(parse_unit("GiB/s").factor, 1 << 30);
  EXPECT_THAT(refusal([] { parse_unit("gb/s"); }), HasSubstr("GB/s is bytes, Gb/s is bits"));
}

TEST(Units, QuantitiesPrintInDecimalUnits) {
  EXPECT_EQ(format_quantity(1.25e-6, "s"), "1.25 µs");
  EXPECT_EQ(format_quantity(7.2e9, "B/s"), "7.20 GB/s");
}

TEST(Axis, TakesListsAndBothKindsOfRange) {
  EXPECT_EQ(values_of(AxisKind::bytes, "8,1KiB,8"), "8 1024");
  EXPECT_EQ(values_of(AxisKind::bytes, "0:9"), "0 1 2 4 8");
  EXPECT_EQ(values_of(AxisKind::bytes, "1kB:3kB:1kB"), "1000 2000 3000");
  EXPECT_EQ(values_of(AxisKind::real, "0.1:0.3:0.1"), "0.1 0.2 0.3");
}

TEST(Axis, TakesShapesAndFreeTextWhole) {
  EXPECT_EQ(values_of(AxisKind::shape, "WHOLE,4X3"), "whole 4x3");
  EXPECT_EQ(values_of(AxisKind::text, "whole,half"), "whole half");
  EXPECT_EQ(values_of(AxisKind::text, "0,4,8"), "0,4,8");
}

TEST(Axis, MistakesAreRefusedWithTheirCause) {
  for (const auto& [text, cause] : {std::pair{"1,000", "write 1000"},
                                    {"8:1", "ends before it starts"},
                                    {"1:8:0", "step above 0"},
                                    {"1:1GB:1", "more than 10000 values"},
                                    {"1:2:3:4", "FIRST:LAST"},
                                    {"8,", "not a number"}}) {
    EXPECT_THAT(refusal([text = text] { values_of(AxisKind::bytes, text); }), HasSubstr(cause));
  }
}

TEST(Axis, ShapeThatOverflowsIsRefused) {
  EXPECT_THAT(refusal([] { parse_shape("4294967296x4294967296"); }), HasSubstr("2^53"));
}

TEST(Cases, LeaveOutAnAxisThatDoesNotApply) {
  EXPECT_EQ(cases_of({{"test", {"pingpong", "stream"}}, {"size", {8}}}),
            "test=pingpong size=8; test=stream size=8 window=64");
}

TEST(Cases, FlagThatAppliesToNoCaseIsRefused) {
  EXPECT_THAT(refusal([] { cases_of({{"window", {4}}}); }), HasSubstr("only where test=stream"));
}

TEST(Cases, ExclusionOfAllGivesItsReason) {
  EXPECT_THAT(refusal([] {
                cases_of({{"test", {"stream"}}, {"size", {0}}});
              }),
              HasSubstr("a stream needs bytes"));
}

}  // namespace
}  // namespace shakedown
