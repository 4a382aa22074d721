#pragma once

#include "acceptance/signoff/assessment.hpp"

// What signoff writes for Slurm and the shell.
namespace shakedown::signoff {

// "n[01-03,07],gpu1", with the names in the order given.
std::string compress_hostlist(const std::vector<std::string>& names);

// A line for each step. docs/acceptance.md has the columns.
std::string render_plan(const Assessment& assessment);
// One line of names, or nothing.
std::string render_exclude_list(const Assessment& assessment, std::vector<std::string>& warnings);
// A line of scontrol for each node to pull.
std::string render_drain_commands(const Assessment& assessment, std::vector<std::string>& warnings);

}  // namespace shakedown::signoff
