#pragma once

#include "acceptance/signoff/campaign/identity.hpp"
#include "acceptance/signoff/campaign/sightings.hpp"
#include "acceptance/signoff/campaign/versions.hpp"

namespace shakedown::signoff {

// The results of one version of a miniapp while they are being read, with hosts by their spellings.
struct VersionIndex {
  Version version;
  Names cases = {}, subjects = {};
  std::map<std::string, Fields> devices = {};
};

// As Reading has them. Returns a fault unless a miniapp could have written them.
std::string flatten_figures(const Schema& schema, const Result& result,
                            std::vector<double>& figures);

// Puts hosts for spellings in all that one version measured, and so tells its subjects apart.
void name_hosts(VersionIndex& index, const Identities& identities, const Names& spellings,
                const Addresses& addresses);

}  // namespace shakedown::signoff
