#pragma once

#include <string>
#include <vector>

namespace shakedown {

// The processes of one run. This class is the run of a single process; common/mpi overrides it.
// broadcast, gather and finalize are collective.
class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  virtual int rank() const { return 0; }
  virtual int ranks() const { return 1; }
  virtual int nodes() const { return 1; }
  virtual std::string host_of(int rank) const;
  // Whether, on any node, ranks have fewer cores than there are ranks.
  virtual bool oversubscribed() const { return false; }

  // Returns rank 0's text.
  virtual std::string broadcast(const std::string& text) { return text; }
  // Every rank's text on rank 0, and nothing elsewhere. Waits for ranks that are still measuring.
  virtual std::vector<std::string> gather(const std::string& text) { return {text}; }
  virtual void finalize() {}
  // Ends every process. Called from any thread.
  [[noreturn]] virtual void abort(int status);
  // Ends this process as if finalize() had returned. Called from any thread, on every rank.
  [[noreturn]] virtual void leave(int status);
};

}  // namespace shakedown
