#pragma once

#include <string>
#include <vector>

namespace shakedown::signoff {

std::string escape_html(const std::string& text);

// A gnuplot script. Text from results or a contract never enters it: gnuplot draws a placeholder,
// which is replaced in the SVG.
class Plot {
 public:
  Plot(int width, int height);
  Plot& operator<<(const std::string& line);
  // A quoted string for the script, which will be drawn as `text`.
  std::string label(const std::string& text);

  // An <svg> element. Throws std::runtime_error if gnuplot is missing, fails or hangs.
  std::string draw() const;

 private:
  std::string script_;
  std::vector<std::string> labels_;
};

}  // namespace shakedown::signoff
