#include "ocl_uncoalesced/kernels/build.hpp"

#include <algorithm>
#include <cctype>
#include <functional>

#include "common/base/text.hpp"
#include "ocl_uncoalesced/kernels/sources.hpp"

namespace shakedown::ocl {
namespace {

bool in_a_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// With no brackets, stars or semicolons, a macro can neither call a function nor reach memory.
bool plain(char c) { return in_a_name(c) || contains(std::string_view("-+=,.:"), c); }

bool kernels_use(const std::string& name) {
  std::string text = std::string(reads_source) + tuned_source;
  std::replace_if(text.begin(), text.end(), std::not_fn(in_a_name), ' ');
  return name.starts_with('_') || contains(split(text, ' '), name);
}

bool lacks_its_name(const std::string& word) { return word == "-D" || word == "-U"; }

// Empty if the word is harmless.
std::string objection(const std::string& word) {
  if (!std::all_of(word.begin(), word.end(), plain)) {
    return "may hold only letters, digits and _ - + = , . :";
  }
  if (glob_matches("*-std*", word)) return "would contradict --build; choose the version there";
  for (const char* pattern :
       {"-I*", "*-include*", "*-imacros*", "*-config*", "*plugin*", "*-load"}) {
    if (glob_matches(pattern, word)) return "would bring other code into the kernels; leave it out";
  }
  if (glob_matches("-[DU]?*", word) && kernels_use(split(word.substr(2), '=').front())) {
    return "would change the text of the kernels; leave it out";
  }
  return "";
}

Build plain_build(Dialect dialect) {
  switch (dialect) {
    case Dialect::cl1_2:
      return {120, "-cl-std=CL1.2"};
    case Dialect::cl2_0:
      return {200, "-cl-std=CL2.0"};
    case Dialect::cl2_0_amd:
      return {200, "-cl-std=CL2.0 -fsc-use-buffer-for-hsa-global"};
    case Dialect::cl3_0:
      break;
  }
  return {300, "-cl-std=CL3.0"};
}

}  // namespace

Build build_of(const Experiment& experiment) {
  Build build = plain_build(experiment.dialect);
  if (!experiment.build_options.empty()) build.options += " " + experiment.build_options;
  return build;
}

void check_build_options(const std::string& options) {
  constexpr std::size_t longest = 500;
  if (options.size() > longest) {
    throw SharedError("--build-options: the limit is " + std::to_string(longest) + " characters");
  }
  std::string word;
  for (const std::string& part : split(options, ' ')) {
    if (!lacks_its_name(word)) word.clear();
    word += part;
    if (const std::string why = objection(word); !why.empty()) {
      throw SharedError("--build-options: " + in_quotes(word) + " " + why);
    }
  }
  if (lacks_its_name(word)) throw SharedError("--build-options: " + word + " needs a name");
}

}  // namespace shakedown::ocl
