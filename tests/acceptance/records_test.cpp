#include "acceptance/signoff/campaign/records.hpp"

#include <gtest/gtest.h>

#include "common/results/json.hpp"
#include "tests/common/fixtures.hpp"

namespace shakedown::signoff {
namespace {

TEST(Json, RunRecordGivesTheSameCasesAsItsMiniapp) {
  RunRecord run{};
  run.schema = network_schema();
  const Selection selection{{"test", {"pingpong", "stream"}}, {"size", {0, 8}}};
  EXPECT_EQ(expand_cases(std::get<RunRecord>(parse_record(to_json(run)).body).schema, selection),
            expand_cases(run.schema, selection));
}

}  // namespace
}  // namespace shakedown::signoff
