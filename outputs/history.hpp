#pragma once

#include <filesystem>
#include <string>

#include "outputs/output_file.hpp"
#include "solver/physics/readings.hpp"

namespace septa {

/// history.csv. Rows collect in memory, since a step can be shorter than a system call to a
/// network disk; the file holds whole rows only.
class History {
 public:
  explicit History(const std::filesystem::path& file) : file_(file) {}

  /// The first row decides the columns.
  void add(Index step, double time, double step_size, const Readings& readings);
  void flush();
  void close();

 private:
  OutputFile file_;
  std::string pending_;
  int reading_count_ = -1;  ///< unknown until the first row
};

}  // namespace septa
