#include "nc4_parallel_io/scratch_file.hpp"

#include <unistd.h>

#include <mutex>
#include <set>
#include <utility>

namespace shakedown::nc4 {
namespace {

struct Registry {
  std::mutex mutex;
  std::multiset<std::string> paths;
};
Registry& registry = *new Registry;  // never destroyed: an abort may come during a library's exit()

}  // namespace

ScratchFile::ScratchFile(std::string path) : path_(std::move(path)) {
  const std::lock_guard lock(registry.mutex);
  registry.paths.insert(path_);
}

ScratchFile::~ScratchFile() {
  unlink(path_.c_str());
  const std::lock_guard lock(registry.mutex);
  registry.paths.erase(registry.paths.find(path_));
}

void remove_scratch_files() {
  const std::lock_guard lock(registry.mutex);
  for (const std::string& path : registry.paths) unlink(path.c_str());
}

}  // namespace shakedown::nc4
