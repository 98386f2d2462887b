#pragma once

#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/wells/connection_layout.hpp"
#include "solver/nonlinear/dual.hpp"

namespace septa {

/// What a well does at the present pressures.
struct BoreState {
  double pressure = 0;
  double rate = 0;
  bool at_rate = false;     ///< false while a limit holds it
  bool is_starved = false;  ///< the bore is empty, and yet yields less than its rate
};

/// The laws of the wells. Each connection brings index × (Φ(the bore's pressure) − Φ(the
/// screen's)). Φ is the pressure itself or, under a water table, the integral of the wet share of
/// the screen, which gives the formula of Dupuit and Thiem, and a seepage face above the water in
/// the bore.
struct BoreView {
  ConnectionList list;
  const WellShape* wells;
  const Tap* taps;
  const double* targets;  ///< by well: its rate or pressure, then its limit
  BoreState* states;
  /// All but `central` follow MODFLOW's MAW instead: a wet share times the whole difference, even
  /// to a level below the screen. The share is the higher side's, or that at the mean of both
  /// levels.
  Saturation::Weighting weighting;
  // By connection:
  double* weight;       ///< in its screen
  double* index;        ///< times that weight
  double* drains;       ///< 1 if its cell may have a water table
  double* rise;         ///< of the bore's pressure, from its start
  double* conductance;  ///< −∂flow/∂(the screen's pressure)
  double* bore_slope;   ///< ∂flow/∂(the bore's)

  /// The mean of value(connection) over the screen of connection n.
  template <class Value>
  SEPTA_HD double at_screen(int n, Value value) const {
    double sum = 0;
    for (int m = taps[n].first; m < taps[n].first + taps[n].count; ++m) sum += weight[m] * value(m);
    return sum;
  }
  /// By the pressures in the bore and at the screen, both counted from `datum`.
  SEPTA_HD Dual<2> flow(int n, double bore, double ground, double datum) const {
    if (drains[n] == 0) return index[n] * (Dual<2>(bore, 0) - Dual<2>(ground, 1));
    const double open = taps[n].high - taps[n].low;
    const auto depth = [&](double pressure, int side) {
      const double above = pressure + (datum - taps[n].low);
      return above > 0 ? Dual<2>(above, side) : Dual<2>(0);
    };
    const auto potential = [&](const Dual<2>& wet) {
      return wet.value < open ? 0.5 / open * (wet * wet) : wet - Dual<2>(open / 2);
    };
    const Dual<2> inside = depth(bore, 0);
    const Dual<2> outside = depth(ground, 1);
    if (weighting == Saturation::Weighting::central)
      return index[n] * (potential(inside) - potential(outside));
    const Dual<2> higher = bore > ground ? inside : outside;
    const Dual<2> wet =
        weighting == Saturation::Weighting::upstream ? higher : 0.5 * (inside + outside);
    return index[n] * (wet.value < open ? 1 / open * wet : Dual<2>(1)) *
           (Dual<2>(bore, 0) - Dual<2>(ground, 1));
  }
  /// A rate that one screen takes whole leaves the matrix as it is.
  SEPTA_HD bool is_in_matrix(Index well) const {
    return !states[well].at_rate || wells[well].has_several_screens;
  }
  SEPTA_HD double total_of(const double* values, Index well) const {
    double sum = 0;
    for (int n = list.first[well]; n < list.first[well + 1]; ++n) sum += values[n];
    return sum;
  }
};

/// A well at a set rate has its pressure eliminated, which leaves a term of rank one in the matrix.
template <class B>
class Bores {
 public:
  /// Keeps all references.
  Bores(const Mesh<B>& mesh, const Flow& flow, const ConnectionLayout<B>& layout);

  const BoreView& view() const { return view_; }
  bool is_nonlinear() const { return is_nonlinear_; }
  bool alter_matrix() const;
  /// True if the matrix has more than their conductances on its diagonal.
  bool have_border() const;

  /// Samples the targets, and computes the indices from the medium.
  void sample(double time, const DiffusionView& medium);
  /// Writes the flow into the ground through each connection, and linearises it. `remainder` is
  /// optional.
  void measure(CellView<const double> p, CellView<const double> remainder, double* flows);
  /// Adds the border's product. `held` is optional.
  void add_product(const double* x, CellView<const double> held, double* y) const;
  /// Under a water table, the border is not symmetric.
  void set_transposed(bool is_transposed) { is_transposed_ = is_transposed; }
  std::vector<BoreState> states() const { return states_.to_host(); }
  /// Throws for a well that the last measure() found starved.
  void require_yield() const;

 private:
  const Mesh<B>& mesh_;
  const Flow& flow_;
  const ConnectionLayout<B>& layout_;
  bool is_nonlinear_;
  bool is_transposed_ = false;
  std::vector<double> host_targets_;
  Buffer<B> targets_;
  Buffer<B, BoreState> states_;
  Buffer<B> arrays_;
  Buffer<B> remainders_;
  mutable Buffer<B> along_wells_;
  mutable Buffer<B> by_well_;
  BoreView view_;
};

}  // namespace septa
