#pragma once

#include <filesystem>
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

// Opens a file that did not exist, in a folder that is made if need be. Returns its descriptor.
int create_file(const std::filesystem::path& path);
// Until it is on the disk, where the file system has such a thing.
void sync_file(int descriptor, const std::string& name);

}  // namespace shakedown
