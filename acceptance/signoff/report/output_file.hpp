#pragma once

#include <string>
#include <string_view>

#include "acceptance/signoff/options.hpp"

namespace shakedown::signoff {

// Throws SharedError if an output would replace the other, a file of hosts that is to be read, or
// any results or contract, even those that this command does not read.
void check_outputs(const Options& options);

// Replaces the file. If that fails it throws, and leaves no part of a report.
void write_file(const std::string& path, std::string_view text);

// Whether `path` holds a page of ours. If that is a report, it is copied to PATH.earlier.
bool set_report_aside(const std::string& path);

}  // namespace shakedown::signoff
