#pragma once
// Conduction in a uniform medium, from a short table for each axis rather than from fields.

#include "kernels/subdomain.hpp"
#include "kernels/tridiagonal_row.hpp"
#include "solver/finite_volume/diffusion/uniform_medium.hpp"

namespace septa {

/// Rates of exchange [1/s] with the cells below and above, by position along an axis.
struct ExchangeRates {
  const double* below = nullptr;
  const double* above = nullptr;

  SEPTA_HD TridiagonalRow row(int position, double half_step, double rhs) const {
    const double lower = -half_step * below[position];
    const double upper = -half_step * above[position];
    return {lower, 1 - lower - upper, upper, rhs};
  }
  SEPTA_HD double slope(const double* field, Index cell, int position, Index stride) const {
    return below[position] * (field[cell - stride] - field[cell]) +
           above[position] * (field[cell + stride] - field[cell]);
  }
};

/// The rates below each cell of a whole axis, then those above.
inline std::vector<double> exchange_table(const UniformMedium& medium, int axis) {
  const AxisOperator& line = medium.axes[axis];
  std::vector<double> table;
  for (const int side : {0, 1})
    for (int n = 0; n < line.cells(); ++n)
      table.push_back(line.conductance[n + side] / (medium.capacity * line.widths[n]));
  return table;
}

/// The rows of an implicit step along a whole axis.
inline std::vector<TridiagonalRow> exchange_rows(const UniformMedium& medium, int axis,
                                                 double duration) {
  const std::vector<double> table = exchange_table(medium, axis);
  const ExchangeRates rates{table.data(), table.data() + table.size() / 2};
  std::vector<TridiagonalRow> rows(table.size() / 2);
  for (int n = 0; n < std::ssize(rows); ++n) rows[n] = rates.row(n, duration, 0);
  return rows;
}

template <class B>
class ExchangeTables {
 public:
  ExchangeTables() = default;
  ExchangeTables(const Subdomain& domain, const UniformMedium& medium) {
    for (int axis = 0; axis < 3; ++axis) {
      tables_[axis] =
          axis < domain.dimensions ? Buffer<B>(exchange_table(medium, axis)) : Buffer<B>(2);
      const double* below = tables_[axis].data() + domain.first[axis];
      rates_[axis] = {below, below + domain.global_cells[axis]};
    }
  }

  const std::array<ExchangeRates, 3>& rates() const { return rates_; }

 private:
  std::array<Buffer<B>, 3> tables_;
  std::array<ExchangeRates, 3> rates_;
};

}  // namespace septa
