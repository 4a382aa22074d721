#pragma once

#include <string>
#include <vector>

namespace shakedown {

using Grid = std::vector<std::vector<std::string>>;

// Lines the rows up: the first `label_columns` to the left, the others to the right. Columns
// that do not fit the terminal continue in a block below, beside the labels again.
std::string render_grid(const Grid& rows, std::size_t label_columns);

}  // namespace shakedown
