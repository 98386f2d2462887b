#pragma once

#include "solver/finite_volume/ground/wetting_view.hpp"
#include "solver/finite_volume/laws.hpp"
#include "solver/finite_volume/wells/connection_list.hpp"

namespace septa {

/// Turns the coefficients of full ground into those at the present heads.
template <class B>
class Wetting {
 public:
  /// Takes over the capacity and the upward force of `view`. Keeps all references.
  Wetting(const Mesh<B>& mesh, const Saturation& saturation, const Unknowns& unknowns,
          DiffusionView& view);

  const WettingView& view() const { return wetting_; }
  /// Keeps these resistances of barriers, which are part of the conductances of full ground.
  void set_walls(const std::array<FaceView<const double>, 3>& resistances) { walls_ = resistances; }
  /// Call when the conductances of `view` are those of full ground.
  void keep_saturated();
  /// Gives the dry part of each cell the force of the cell below.
  void weigh_force();
  /// Samples the cells, and with them the capacity over the own variable's stretch of time.
  void sample_cells() { wetting_.is_soil ? sample_soil() : sample_water_table(); }
  /// Then writes the conductances between them.
  void weigh_faces(const std::array<FaceView<double>, 3>& conductance);
  /// What they add to the Jacobian. The terms within cells are added to `in_cell`.
  Linearisation linearised(double rate, CellView<double> in_cell) const;
  /// How much each cell's head counts in the error of a step.
  CellView<const double> error_weights() const {
    return (error_weights_.empty() ? secant_ : error_weights_).data();
  }
  /// The norm of the residual that remains in a step when flows and storage vanish.
  double noise(double rate) const;
  /// The norm of the flows that only the trace of dry cells conducts.
  double trace_flows() const;
  /// True if every cell is full, and nearly all that the equations lack is water to spare.
  bool overflows(const double* residual) const;
  /// True if `factor` times the loss between two fields of heads is more water than some cell and
  /// the one below it held at the start. A stage that starts from there has no solution.
  bool overdraws(CellView<const double> start, CellView<const double> later, double factor) const;

  /// Call before a step's first correction. True if some cells may not wet again. The correction is
  /// then MODFLOW's, with lagged conductances, and note_overshoot() marks the cells that it dries.
  bool watch() { return is_watching_ = !rewetting_.empty() && no_yield_.empty(); }
  void note_overshoot(CellView<const double> heads, CellView<const double> corrections);
  /// For steps in pseudo-time: while this is set, all cells store elastically, and dry ones too.
  void lend_storage(bool is_lent);

  /// Throws NumericalError if water is drawn from where there is none.
  void require_water() const;
  /// And if a dry cell that may not wet again does so between these heads.
  void require_no_rewetting(CellView<const double> before, CellView<const double> after,
                            bool stores) const;
  /// And if one of these connections has a flow in a dry cell.
  void require_wet(const std::string& name, const ConnectionList& list, const Range& connections,
                   const double* flows) const;

  void sample_soil();
  void sample_water_table();
  void mark_cells(const Saturation& saturation);

 private:
  const Mesh<B>& mesh_;
  const Unknowns& unknowns_;
  const DiffusionView& view_;
  WettingView wetting_;
  Buffer<B, std::uint8_t> unconfined_;
  Buffer<B> specific_yield_;
  WettingView own_storage_;  ///< while another is lent
  Buffer<B> no_yield_;
  bool is_watching_ = false;
  Buffer<B> rewetting_;  ///< 1 if a cell may, else 0, or −1 after an overshoot; empty if all may
  std::optional<Property<B>> water_content_;
  std::optional<Property<B>> permeability_;
  Buffer<B> relative_;
  Buffer<B> relative_slope_;
  Buffer<B> secant_;
  Buffer<B> tangent_;
  Buffer<B> error_weights_;
  CellView<const double> own_force_{};
  Buffer<B> force_;
  std::array<FaceView<const double>, 3> walls_{};
  // By axis; empty for one whose conductances stay as they are.
  std::array<Buffer<B>, 3> saturated_;
  std::array<Buffer<B>, 3> by_below_;
  std::array<Buffer<B>, 3> by_above_;
};

}  // namespace septa
