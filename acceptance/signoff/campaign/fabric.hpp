#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// Collects what results say about the cabling of their hosts. The latest run prevails.
class Cabling {
 public:
  void add(const Result& result, double started, Names& spellings);
  Fabric fabric(const std::vector<Id>& host_of_spelling) const;

 private:
  struct Statement {
    double started = -HUGE_VAL;
    std::string text = {};
  };
  std::map<Id, Statement> addresses_;  // "core/pod/leaf", by spelling
  std::map<std::pair<Id, Rail>, Statement> nics_;
};

// Adds to Run::nics, with hosts by their spellings.
void add_nics(const Result& result, Names& spellings, Run& run);

Rail rail_in(const Fields& subject);

// Whether each of a node's ranks takes a rail of its own.
inline bool is_by_rail(const Case& c) {
  return rule_holds("rails=all", c) || rule_holds("pairing=near,far", c);
}

// Fills App::rails. Under rails=all, a node with fewer ranks than the others leaves a rail
// untested, which is a dropout.
void count_rails(Campaign& campaign);

// False where the switches are not known.
inline bool leaves_its_leaf(const Fields& pair) {
  return pair.has("switch") && pair.has("peer_switch") &&
         pair.text("switch") != pair.text("peer_switch");
}

}  // namespace shakedown::signoff
