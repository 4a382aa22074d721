#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// Given the devices that each run lists, adds those that are gone to App::devices, and those that
// any launch lost to the dropouts.
void mark_devices_gone(Campaign& campaign, const std::vector<std::vector<const Fields*>>& shown);

// A miniapp that was shown one card of a node is owed the others like it that any miniapp saw
// there.
void pool_cards(std::map<std::string, App>& apps);

// Adds to App::aliases, so that a card counts once though it was renamed, or moved to another node.
void link_device_names(App& app);
// The same for a node's own disk, in however many folders it was measured.
void link_folders(App& app, const std::vector<Run>& runs);
// Fills App::last_hosts, from the results of every case and host.
void trace_cards(App& app);

// A UUID goes where its card goes, and a PCI address stays with its slot. Other ids only count.
bool is_uuid(const std::string& id);
bool is_slot(const std::string& id);
// The id that tells most about a device: its UUID, if that is known. In lower case.
std::string card_in(const Fields& device);

// Files of format 1 may name a GPU by its UUID, or by an address in capitals.
class Addresses {
 public:
  void learn(const Fields& device);
  // Gives a device or a subject today's id, where a newer file of the campaign tells it.
  void apply(Fields& device) const;

 private:
  std::map<std::pair<std::string, std::string>, std::string> by_uuid_;  // with its host
};

}  // namespace shakedown::signoff
