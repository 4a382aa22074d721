#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// The first of its labels that the clause forbids; empty if there is none.
std::string forbidden_label(const Clause& clause, const Exhibit& exhibit);

// The figures that a clause's `forbid` voids, where later launches made up for them. One of these
// serves one clause.
class Voids {
 public:
  explicit Voids(const Clause& clause) : clause_(clause) {}

  // All the results with a case's axes, before it is heard.
  void note(const Exhibits& exhibits);
  std::string debt_in(const Exhibits& evidence);
  // Of all the cases so far. The cause of a label may only be away for now.
  const std::string& sign() const { return sign_; }
  // Every result of a run has its folder's labels. This names the hosts that caused those of the
  // last launch; empty if the clause allows them.
  std::string origin() const;

 private:
  const Clause& clause_;
  Exhibits voided_;
  std::string sign_;
  const Run* last_ = nullptr;
};

}  // namespace shakedown::signoff
