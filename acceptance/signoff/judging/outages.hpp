#pragma once

#include "acceptance/signoff/judging/former_misses.hpp"

namespace shakedown::signoff {

// A network or a node that has been down may come back slower, or without a part. Figures from
// before are still judged, but must be confirmed.
class Outages {
 public:
  Outages(const Hosts& hosts, const Journal& journal);

  // A result of each run from before an outage whose hosts have had none as large since.
  Exhibits runs_to_repeat(const Exhibits& evidence) const;
  // The subjects that only their launches from before an outage, or a neighbour's repair, would
  // pass. One that has missed the limit in most of all its launches is not worth another, though
  // their mean may meet it.
  Retests outvoted_since(const Clause& clause, const Exhibits& evidence) const;
  // What has been down since that result: a node, or "the network". Empty if nothing.
  std::string down_since(const Exhibit& e) const;

 private:
  using Ends = std::unordered_map<Id, double>;  // of each host's last outage

  const Hosts& hosts_;
  Ends restarts_, reconnections_;
};

}  // namespace shakedown::signoff
