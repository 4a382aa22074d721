#pragma once

#include <string>
#include <string_view>

namespace shakedown {

// Unbuffered and checked. Throws std::runtime_error, which calls the file `name`.
void write_all(int descriptor, std::string_view text, const std::string& name);
void write_standard_output(std::string_view text);

// Standard error. On a terminal, a progress line stays until the next text of any kind.
void show_progress(std::string_view line);
void tell(std::string_view text);
void complain(const std::string& program, const std::string& message);

// A new file in `dir`, which is made if need be. It never opens one that exists.
class ResultFile {
 public:
  ResultFile(const std::string& dir, const std::string& name);
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;
  ~ResultFile();

  void write(std::string_view text) { write_all(descriptor_, text, path_); }
  void sync();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace shakedown
