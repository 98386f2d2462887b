#pragma once

#include <functional>

#include "kernels/communicator.hpp"
#include "outputs/result_folder.hpp"
#include "solver/linear/system_export.hpp"

namespace septa {

/// Writes the first system of each of a run's solvers into its results, as Matrix Market files.
class MatrixExport final : public SystemSink {
 public:
  /// Make it before the simulation, whose set-up may solve. Throws InputError on several ranks.
  explicit MatrixExport(const Communicator& ranks);

  /// Systems that came earlier have waited in memory for this.
  void write_into(ResultFolder& folder);
  /// A sentence for the end of the run.
  std::string outcome() const;

 private:
  std::string take_system(LinearSystem system) override;
  void take_solution(std::vector<double> x) override;
  void publish(const std::string& suffix, FileAction write);
  void flush();

  ResultFolder* folder_ = nullptr;
  int systems_ = 0;
  std::vector<std::pair<std::string, FileAction>> waiting_;
};

}  // namespace septa
