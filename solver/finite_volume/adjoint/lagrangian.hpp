#pragma once
// L = readings + λ · net inflow, as a sum of terms that each belong to a cell. A flow between two
// cells is one term, F × the difference of λ, so a chequerboard tells the cells' effects apart.

#include "solver/finite_volume/adjoint/colouring.hpp"
#include "solver/finite_volume/adjoint/readings.hpp"

namespace septa {

/// The part of L that comes from one equation, and its changes under perturbations.
template <class B>
class Lagrangian {
 public:
  /// Of `equation` at the steady `values`. Keeps references to both. The multipliers start at 0.
  Lagrangian(ScalarEquation<B>& equation, CellView<const double> values, Readings<B> readings);

  /// Adds to the multipliers λ.
  void correct(CellView<const double> change);

  /// The same equation with other data or at other values, which need their boundaries applied.
  struct Trial {
    ScalarEquation<B>& equation;
    const ScalarFields& values;
  };
  /// L, and the size of its terms.
  Budget value(const Trial& trial);
  /// For a trial without point sources, whose perturbed cells have this colour: adds sign × each
  /// term, less some constant, to `terms` at a cell that the perturbed one reaches, and its size to
  /// `sizes`.
  void add_terms(const Trial& trial, const Colouring& colouring, double sign,
                 CellView<double> terms, CellView<double> sizes);

  /// field = base + sign × step in the cells of the colour. Without `steps`, each is 1.
  static void perturb(const Range& cells, const Colouring& colouring, const double* base,
                      double sign, const double* steps, double* field);
  /// Writes the sums of what each cell of the colour reaches, laid out as `cells`. False if terms
  /// beyond all reach have changed.
  static bool gather(const Subdomain& domain, const Colouring& colouring,
                     CellView<const double> terms, CellView<const double> sizes, const Range& cells,
                     double* changes, double* gathered_sizes);

  /// Where the terms go.
  struct Sink {
    double sign;
    CellView<double> terms;
    CellView<double> sizes;

    SEPTA_HD void add(Index cell, double term, double size) const {
      terms[cell] += sign * term;
      sizes[cell] += size;
    }
  };
  void weigh_held_cells();
  void add_flows(const Trial& trial, const Colouring& colouring, const Sink& sink);
  void add_solids(const Trial& trial, const Sink& sink);
  void add_connections(const Trial& trial, const Sink& sink);
  void add_points(const Trial& trial, const Colouring& colouring, const Sink& sink);

 private:
  void store_flows(const Trial& trial);

  ScalarEquation<B>& equation_;
  const Mesh<B>& mesh_;
  CellView<const double> values_;
  Readings<B> readings_;
  bool has_multipliers_ = false;
  Buffer<B> multipliers_;
  Buffer<B> by_conductivity_;  ///< through the singularities of point sources
  Buffer<B, BoreState> wells_;
  Buffer<B> inflow_;
  FaceFields<B> flows_;
  Buffer<B> list_;
};

}  // namespace septa
