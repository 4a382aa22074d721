#pragma once

#include <string>

namespace shakedown::nc4 {

// Removes a file when it goes out of scope. Every rank should hold one, since any rank may be the
// one that aborts.
class ScratchFile {
 public:
  explicit ScratchFile(std::string path);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// For Run::on_abort, when no destructor will run. Any thread may call it.
void remove_scratch_files();

}  // namespace shakedown::nc4
