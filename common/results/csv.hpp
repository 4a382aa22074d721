#pragma once

#include "common/results/record.hpp"

namespace shakedown {

// Quoted where needed. Text that a spreadsheet would take for a formula gets a leading apostrophe.
std::string csv_cell(std::string_view text);
// The values of `keys`, each followed by a comma.
std::string csv_cells(const std::vector<std::string>& keys, const Fields& fields);

std::string csv_header(const Schema& schema);
// A row per metric; one row without figures for a result that has none.
std::string csv_rows(const RunRecord& run, const Result& result);

}  // namespace shakedown
