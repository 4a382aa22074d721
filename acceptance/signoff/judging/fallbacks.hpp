#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// The first of these terms that the case or the storage does not meet, with what it had; or empty.
Fields misfit_of(const Exhibit& e, const std::vector<Term>& terms);

// A term on what a run found, such as its threads or its mount, would pass over the very launches
// in which a node had lost that. One of these serves one clause.
class Fallbacks {
 public:
  Fallbacks(const Hosts& hosts, const Clause& clause);

  // All the results with a case's axes, before it is heard.
  void note(const Exhibits& exhibits);
  std::string debt_in(const Exhibits& evidence) const;

 private:
  using Place = std::tuple<Id, int, std::string>;  // a host, its number of tasks, and any folder
  struct Finds {
    Id launch;
    Fields misfit;  // the one key whose term they do not meet, if any
    bool is_meant;  // whether it is a folder that the clause is about, wherever it lies
  };

  static Place place_of(const Exhibit& e, Id host);
  bool is_meant(const Exhibit& e) const;
  std::string misplaced_folder() const;

  const Hosts& hosts_;
  const Clause& clause_;
  std::vector<Term> terms_;
  std::map<Place, Finds> last_;
};

}  // namespace shakedown::signoff
