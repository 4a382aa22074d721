#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

// What the batch script saw happen. docs/results.md defines the file. Times are seconds since 1970.
namespace shakedown::signoff {

struct Cut {
  double seconds = 0;
  std::vector<std::string> nodes;  // that dropped out; none if the job was stopped
  std::string cause;
};

struct Step {
  std::string folder, miniapp;
  std::vector<std::string> nodes, clauses;
  double began = 0;
  std::string io_dir = {};  // of its job; empty if not known
  std::optional<double> ended = {};
  std::optional<Cut> cut = {};
};

// A node that failed a check.
struct Loss {
  std::string node, cause;
  double seconds = 0;
};

struct Journal {
  std::vector<Step> steps;
  std::string io_dir;    // of the last job
  double job_began = 0;  // likewise
  std::vector<Loss> losses;
  std::vector<std::string> damage;
  std::vector<std::string> unchecked;  // why some nodes may no longer work
  std::vector<std::string> outages;    // steps that hung, and failed checks that were repeated
  std::map<std::string, double> last_checks;  // that passed as a whole, by node
  // By node, the last check to find it back: after a restart between jobs, and after MPI had failed
  // on a job's nodes as a whole.
  std::map<std::string, double> restarts, reconnections;
  std::vector<Loss> incidents;  // that may have been for no fault, as a restart between jobs
};

inline bool looks_stalled(double seconds, double usual_seconds) {
  return seconds > 3 * usual_seconds + 10;
}

// Steps that a job's end cut short, after far longer than the same step takes.
std::vector<std::string> likely_hangs(const Journal& journal);

bool is_journal(const std::string& path);
// Adds a file's entries. Throws SharedError if it cannot be read.
void read_journal(const std::string& path, Journal& journal);

}  // namespace shakedown::signoff
