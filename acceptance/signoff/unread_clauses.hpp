#pragma once

#include "common/contract/contract.hpp"

namespace shakedown::signoff {

// A line that a reader of the contract would take for a clause, and that is a title or a comment.
struct UnreadClause {
  std::string message;
  bool commented_out;  // on purpose, as it seems: "#2" is more likely an id
};

std::vector<UnreadClause> unread_clauses(std::string_view bytes, const std::string& file_name,
                                         const Contract& contract);

}  // namespace shakedown::signoff
