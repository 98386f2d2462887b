#pragma once

#include "solver/physics/two_phase/bore.hpp"
#include "solver/problem/archive.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// What each well and the whole field have produced and injected. Rates are those of the last step.
class Production {
 public:
  /// Keeps a reference to the flow.
  explicit Production(const Flow& flow) : flow_(flow), wells_(flow.wells.size()) {}

  /// Before any step, each bore stands at the pressure of its first cell.
  void start(const std::vector<PhaseBore>& bores);
  void add_step(double length, const std::vector<PhaseBore>& bores,
                const std::array<Throughput, 6>& sides);
  const Throughput& rates_through(int side) const { return sides_[side]; }

  void report(Diagnostics& diagnostics) const;
  void archive(const ArchiveGroup& state);

 private:
  struct Account {
    Throughput rates;
    Throughput totals;
    double pressure = 0;

    void add_step(double length, const Throughput& found);
    void archive(const ArchiveGroup& state);
    void report_production(Named<double>& row) const;
  };

  const Flow& flow_;
  std::vector<Account> wells_;
  Account field_;
  std::array<Throughput, 6> sides_{};
};

}  // namespace septa
