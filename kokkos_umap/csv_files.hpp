#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "common/results/record.hpp"

namespace shakedown::umap {

// The source's four files: PREFIX-metrics.csv, and one for each histogram.
class CsvFiles {
 public:
  // Creates all of them or none, and never overwrites. Throws SharedError.
  CsvFiles(std::string prefix, const Schema& schema);
  // A row in each file, flushed. A result without figures has none.
  void add(const Result& result);

 private:
  struct Close {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };
  struct File {
    std::string path;
    std::unique_ptr<std::FILE, Close> stream;
    void write_row(const std::vector<std::string>& row) const;
  };

  void create(const std::string& path, const std::vector<std::string>& header);

  std::vector<std::string> shared_columns_;  // with which every file starts
  std::vector<File> files_;                  // the metrics, then the histograms in their order
};

}  // namespace shakedown::umap
