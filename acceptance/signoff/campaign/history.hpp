#pragma once

#include <map>

#include "acceptance/signoff/campaign/journal.hpp"
#include "acceptance/signoff/campaign/repairs.hpp"
#include "acceptance/signoff/campaign/roster.hpp"

namespace shakedown::signoff {

// What happened to the machine beside its results, and which of them that outdates. Hosts may be
// named as Slurm does, or as they call themselves.
class History {
 public:
  History() = default;
  History(Journal journal, RepairFile file, const Roster& roster);

  const Journal& journal() const { return journal_; }
  const std::vector<Repair>& repairs() const { return repairs_; }
  const std::vector<std::size_t>& repairs_commented_out() const { return commented_out_; }

  // Null for a file that the batch script did not start.
  const Step* step_of(const std::string& file) const;
  // The first repair of any of these hosts that was made at this time or later, by its position.
  std::optional<std::size_t> first_repair(const std::vector<std::string>& hosts,
                                          double seconds) const;
  bool was_repaired(const std::string& host, double seconds) const {
    return first_repair({own_name(host)}, seconds).has_value();
  }
  // The first for a wrong answer of a whole run, whose `reason` may name the hosts at fault.
  std::optional<std::size_t> repair_of_wrong_run(const std::vector<std::string>& hosts,
                                                 double seconds, const std::string& reason) const;
  // The repair of a node that was out of the campaign at this time.
  std::optional<std::size_t> repair_awaited(double seconds) const;
  // The latest loss of each node that has not been repaired since.
  std::vector<Loss> open_losses() const;
  // Steps that may have hung, checks that failed as a whole and were repeated, and incidents that
  // no repair has followed.
  std::vector<std::string> upsets() const;
  // Whether a run that did not finish was cut short for a known cause, or was one node's alone and
  // that has been repaired. `step` may be null, and `error` is the run's own last word.
  bool excuses(const Step* step, const std::vector<std::string>& hosts, double began,
               const std::string& error) const;
  std::string own_name(const std::string& node) const;

 private:
  std::vector<std::string> stalls() const;
  Id add_node(const std::string& node);
  std::optional<std::size_t> repair_after(const std::string& host, double seconds) const;

  Journal journal_;
  std::vector<Repair> repairs_;                   // in order of time
  std::vector<std::size_t> commented_out_;        // their lines
  std::map<std::string, std::string> own_names_;  // by Slurm's name, where they differ
  Hosts nodes_;                                   // that were lost or repaired
  std::multimap<Id, std::size_t> repairs_of_;
  std::map<std::string, std::size_t> steps_by_folder_;
};

}  // namespace shakedown::signoff
