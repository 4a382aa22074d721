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

Rail rail_in(const Fields& subject);

// Under rails=all, a node with fewer ranks than the others leaves a rail untested.
void note_missing_rails(Campaign& campaign);

}  // namespace shakedown::signoff
