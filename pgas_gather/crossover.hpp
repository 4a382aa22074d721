#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/results/record.hpp"

namespace shakedown::pgas {

// Finds where one method overtakes another as the size, or a Spatter pattern's count, grows.
class Crossovers {
 public:
  explicit Crossovers(Schema schema) : schema_(std::move(schema)) {}
  // All the results of one case.
  void add(const std::vector<Result>& results);
  // A line for each sweep that has several methods.
  std::vector<std::string> remarks() const;

 private:
  using Curve = std::map<double, double>;  // the median bandwidth, by size
  struct Sweep {
    Fields key;
    std::string axis;
    std::map<std::string, Curve> methods = {};
  };
  std::vector<std::string> overtakings(const Sweep& sweep) const;

  Schema schema_;
  std::vector<Sweep> sweeps_;
  std::map<std::string, std::size_t> positions_;
};

}  // namespace shakedown::pgas
