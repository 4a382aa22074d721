#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

// How a run was launched, as its own records tell.
namespace shakedown::signoff {

// All but what depends on other files, as the numbers of its hosts do.
Run circumstances_of(const RunRecord& run);
// Its storage and its CPUs, which only results state.
void note_circumstances(const Result& result, Run& run);
// Adds to Run::drives, with hosts by their spellings.
void add_drives(const Result& result, Names& spellings, Run& run);

// Its version, libraries and settings, without those that differ from launch to launch.
std::vector<std::pair<std::string, std::string>> software_of(const RunRecord& run);

}  // namespace shakedown::signoff
