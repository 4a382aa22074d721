#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

// What is worth a look before signing, but rules out nothing: a healthy machine can show it too.
namespace shakedown::signoff {

// Names the hosts that have fewer devices or file systems than another; empty if there are none.
std::string uneven_parts(const Hosts& hosts, const std::vector<Standing>& standings);

// Any of the doubts may be empty.
std::vector<std::string> doubts_about_pass(const Campaign& campaign, const App& app,
                                           const Clause& clause,
                                           const std::vector<std::vector<Standing>>& cases);

// Empty unless a figure of a whole run missed its limit only on fewer hosts than another run had.
std::string undersized_run(const Clause& clause, const std::vector<Standing>& standings);

// Empty unless a limit in % compares hosts of which only some had a driver, library or build.
std::string uneven_software(const Hosts& hosts, const App& app, const Clause& clause,
                            const std::vector<std::vector<Standing>>& cases);

}  // namespace shakedown::signoff
