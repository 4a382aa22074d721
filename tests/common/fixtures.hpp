#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/base/text.hpp"
#include "common/contract/ruling.hpp"

namespace shakedown {

inline Schema network_schema() {
  return {.name = "mpi_pingpong",
          .axes = {{"test", AxisKind::choice, "", "pingpong", {"pingpong", "stream"}},
                   {"size", AxisKind::bytes, "", "8,1KiB", {}, "", 0},
                   {"window", AxisKind::count, "", "64", {}, "test=stream"}},
          .exclusions = {{"test=stream size=0", "a stream needs bytes"}},
          .observed = {"link", "nodes"},
          .subject = {"host", "peer"},
          .metrics = {{"latency", "s", Better::lower}, {"bandwidth", "B/s"}}};
}

inline const std::string contract_header =
    "id,miniapp,where,metric,stat,op,limit,unit,launches,subjects\n";

inline std::vector<BoundClause> bound_clauses(const std::string& rows) {
  return bind_clauses(parse_contract(contract_header + rows, "c.csv"), network_schema());
}

// The message that `action` is refused with, or "accepted".
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const SharedError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace shakedown
