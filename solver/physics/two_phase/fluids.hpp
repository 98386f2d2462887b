#pragma once
// What the pores of a cell hold, as a function of the oil's pressure p and the water's share s.

#include "kernels/buffer.hpp"
#include "solver/nonlinear/dual.hpp"
#include "solver/problem/reservoir.hpp"

namespace septa {

/// By phase. Volumes are those at the surface.
template <class T>
struct Phases {
  std::array<T, 2> pressure;
  std::array<T, 2> mobility;  ///< kᵣ/(Bμ)
  std::array<T, 2> content;   ///< S/B, per pore volume at the rock's reference pressure
  std::array<double, 2> density;
};

/// f(a), given its slope there.
SEPTA_HD inline double with_slope(double f, double /*slope*/, double /*a*/) { return f; }
template <int N>
SEPTA_HD Dual<N> with_slope(double f, double slope, const Dual<N>& a) {
  return chain(f, slope, a);
}

/// 1 + x + x²/2 for x = c (p − reference): the exponential as reservoir decks define it.
template <class T>
SEPTA_HD T expansion(double c, double reference, const T& p) {
  const double x = c * (value_of(p) - reference);
  return with_slope(1 + x + x * x / 2, c * (1 + x), p);
}

struct TableView {
  const double* arguments = nullptr;
  const std::array<double, 3>* rows = nullptr;
  int count = 0;

  /// Beyond its ends, a table goes on straight or else stays level.
  template <class T>
  SEPTA_HD std::array<T, 3> at(const T& argument, bool goes_on) const {
    const double x = value_of(argument);
    int row = 0;
    for (int span = count - 1; span > 1; span -= span / 2)
      row += arguments[row + span / 2] <= x ? span / 2 : 0;
    const double inverse = 1 / (arguments[row + 1] - arguments[row]);
    const double share = (x - arguments[row]) * inverse;
    const bool is_level = !goes_on && (x < arguments[row] || x > arguments[row + 1]);
    const double used = is_level ? (share < 0 ? 0 : 1) : share;
    std::array<T, 3> found;  // NOLINT(*-member-init)
    SEPTA_UNROLL
    for (int n = 0; n < 3; ++n) {
      const double rise = rows[row + 1][n] - rows[row][n];
      found[n] = with_slope(rows[row][n] + used * rise, is_level ? 0 : rise * inverse, argument);
    }
    return found;
  }
};

/// A region's curves, and the saturations between which both phases flow.
struct CurvesView {
  TableView table;
  double least_mobile = 0;
  double most_mobile = 1;
  std::array<double, 2> first_slopes{};  ///< of each phase's curve, where it starts to flow
};

struct FluidsView {
  std::array<LiquidConstants, 2> constants;
  std::array<TableView, 2> tables;
  const CurvesView* curves = nullptr;  ///< by region
  double rock_compressibility = 0;
  double rock_reference = 0;
  /// Compression leaves a phase just short of flowing, and Newton's method would then move a front
  /// by one cell at a time. So within this margin, its derivative already lets it flow.
  double margin = 0;

  /// 1/B and 1/(Bμ).
  template <class T>
  SEPTA_HD std::array<T, 2> liquid(int phase, const T& pressure) const {
    const LiquidConstants& own = constants[phase];
    if (tables[phase].count == 0)
      return {own.shrinkage * expansion(own.compressibility, own.reference, pressure),
              own.fluidity *
                  expansion(own.compressibility - own.viscosibility, own.reference, pressure)};
    // An iterate may stray to where the table's straight ends would turn negative.
    const auto positive = [&](const T& value, int n) {
      const double least = 1e-3 * tables[phase].rows[0][n];
      return value_of(value) > least ? value : T(least);
    };
    const std::array<T, 3> row = tables[phase].at(pressure, true);
    return {positive(row[0], 0), positive(row[1], 1)};
  }

  template <class T>
  SEPTA_HD Phases<T> phases(int region, const T& p, const T& s) const {
    const CurvesView& own_curves = curves[region];
    std::array<T, 3> row = own_curves.table.at(s, false);
    const std::array<double, 2> shortfall{own_curves.least_mobile - value_of(s),
                                          value_of(s) - own_curves.most_mobile};
    const T pores = expansion(rock_compressibility, rock_reference, p);
    Phases<T> state;  // NOLINT(*-member-init)
    state.pressure = {p - row[2], p};
    SEPTA_UNROLL
    for (int phase = 0; phase < 2; ++phase) {
      const std::array<T, 2> own = liquid(phase, state.pressure[phase]);
      if (shortfall[phase] > 0 && shortfall[phase] < margin)
        row[phase] = with_slope(0, own_curves.first_slopes[phase], s);
      state.mobility[phase] = row[phase] * own[1];
      state.content[phase] = pores * own[0] * (phase == water ? s : T(1) - s);
      state.density[phase] = constants[phase].density * value_of(own[0]);
    }
    return state;
  }
};

/// The tables of a reservoir, in a back end's memory.
template <class B>
class Fluids {
 public:
  explicit Fluids(const Reservoir& reservoir) {
    std::vector<CurvesView> curves;
    for (const PropertyTable& table : reservoir.curves) {
      CurvesView& own = curves.emplace_back(CurvesView{copy_of(table)});
      const auto start = [&](int phase, std::size_t at, std::size_t next, double& saturation) {
        if (table.rows[at][phase] > 0) return;
        saturation = table.arguments[at];
        own.first_slopes[phase] = table.rows[next][phase] / (table.arguments[next] - saturation);
      };
      for (std::size_t n = 0, last = table.rows.size() - 1; n < last; ++n) {
        start(water, n, n + 1, own.least_mobile);
        start(oil, last - n, last - n - 1, own.most_mobile);
      }
    }
    curves_ = Buffer<B, CurvesView>(curves);
    const std::array<Liquid, 2>& liquids = reservoir.liquids;
    view_ = {{liquids[water].constants, liquids[oil].constants},
             {copy_of(liquids[water].table), copy_of(liquids[oil].table)},
             curves_.data(),
             reservoir.rock_compressibility,
             reservoir.rock_reference};
  }

  const FluidsView& view() const { return view_; }

 private:
  TableView copy_of(const PropertyTable& table) {
    return {arguments_.emplace_back(table.arguments).data(), rows_.emplace_back(table.rows).data(),
            static_cast<int>(table.rows.size())};
  }

  std::vector<Buffer<B>> arguments_;
  std::vector<Buffer<B, std::array<double, 3>>> rows_;
  Buffer<B, CurvesView> curves_;
  FluidsView view_;
};

}  // namespace septa
