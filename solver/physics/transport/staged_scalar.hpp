#pragma once

#include "kernels/factored_lines.hpp"
#include "solver/finite_volume/diffusion/cross_limiter.hpp"
#include "solver/finite_volume/diffusion/diffusion_operator.hpp"
#include "solver/finite_volume/reactions.hpp"
#include "solver/physics/transport/scalar_copies.hpp"
#include "solver/physics/transport/wall_transfer.hpp"
#include "solver/time/scalar_stages.hpp"

namespace septa {

/// A scalar that advances through the same stages as the flow around it.
template <class B>
class StagedScalar {
 public:
  /// `unknowns` must already show its `initial` values. Keeps references
  /// to the mesh, the problem and the variables.
  StagedScalar(const Mesh<B>& mesh, const Problem& problem, const Unknowns& unknowns,
               Buffer<B> initial);

  const Scalar& scalar() const { return scalar_; }
  DiffusionOperator<B>& diffusion() { return diffusion_; }
  ScalarCopies<B>& copies() { return copies_; }
  /// One of the copies of scalar_stages.hpp. Between steps 0 is the present, 1 is a step ago, and
  /// the rest are free.
  AnyField values(int copy) { return copies_[copy]; }
  void add_fields(std::vector<Field>& fields);

  /// Refuses a side through which the given velocity brings fluid without a value. With
  /// `only_net`, fluid that just swirls in and out again is let through.
  void require_inlet_values(const AnyVelocity& u, bool only_net) const;

  /// Call when the values have been set, with the operator brought up to date.
  void begin(double time);
  /// Applies the boundaries to the present values. Call when either has changed.
  void stand();

  /// Between steps, once the flow has been measured.
  void follow(const AnyVelocity& u, const Mixing& mixing);
  /// Finds by how much small cells outrun the advection rate of this velocity.
  void watch_small_cells(const AnyVelocity& u, double advection_rate);
  /// For a flow with this advection rate.
  Stiffness stiffness(double advection_rate, double time);
  bool has_buoyancy() const { return buoyancy_strength() > 0; }
  /// The square of the fastest oscillation that this scalar's buoyancy can drive.
  double squared_buoyancy_frequency();
  /// The rate at which its sources would set a fluid at rest in motion.
  double stirring_rate();
  /// The time in which conduction and sources would change it by its range.
  double time_to_change();
  /// The longest implicit step that follows this scalar's heat content to a relative tolerance.
  double accurate_step(double tolerance) const;

  /// The fastest that its reactions, which are explicit, change it.
  double reaction_rate() const { return reaction_rate_; }

  /// `all` are the values of all scalars at the start of the stage. With implicit axes, the stage
  /// goes on in solve_lines(), which reads no velocity.
  void advance(const Step& step, const ScalarStageRule& rule, const ImplicitAxes& implicit,
               const VelocityBlend& u, const ScalarFields& all);
  void solve_lines(const Step& step);
  /// After the sixth of nine stages: leaves in copy 1 what the flow's second stage should see.
  void predict_end() { kernels_.extrapolate(values(0), 1.2, values(1)); }
  /// Whether a step is too long for its source at the values that the operator now follows.
  bool outruns_source(const Step& step);
  /// The longest step that the last one has shown to be safe from that.
  double source_step() const { return source_step_; }
  /// Where the source is steepest.
  std::string steepest_place() const;
  /// Limits the cross terms from now on, if the last stage shows the need. Returns true if so.
  bool limit_cross_terms();
  /// Makes the last stage the present, and leaves the earlier values in copy 1.
  void swap_states() { copies_.swap_first_two(); }
  /// With the operator at both of those. Queues the sums that finish_step() reads, and those of a
  /// report, which then needs no wait of its own.
  void close_step(const AnyVelocity& u);
  /// Throws NumericalError if the values are no longer finite.
  void finish_step(const Step& step);

  double range() const { return range_.extent(); }
  double largest_change() const { return largest_change_; }
  double relative_change() const { return range_.share(largest_change_); }
  /// The same from these values, which become the present ones. It needs double precision.
  double change_since(Buffer<B>& earlier);
  /// How far its level would move within this time, if all else stayed as it is.
  double drift_within(double length, const AnyVelocity& u, const ScalarFields& all);

  void report(Diagnostics& diagnostics, const AnyVelocity& u);
  void archive(const ArchiveGroup& state);

 private:
  struct BoundaryFlows {
    Later<Inflows> conducted;
    Later<SideFlows> carried;
  };

  void tabulate_faces();
  BoundaryFlows boundary_flows(int copy, const VelocityBlend& u);
  FieldRange bounds();
  LatentHeatLaw latent_law(const AnyVelocity& u) const;
  WallLaws hold_wall_laws();
  void book(Later<Sum> rate, double duration);
  void book_walls();
  /// True if one axis is implicit, and one matrix holds all the conduction along it.
  bool has_one_matrix() const;
  void solve_with_one_matrix(int axis);
  CellView<const double> supply(int copy, const VelocityBlend& u, const ScalarFields& all);
  double buoyancy_strength() const;
  Later<Budget> inflow(int copy, const VelocityBlend& u, const ScalarFields& all);

  const Mesh<B>& mesh_;
  const Scalar& scalar_;
  DiffusionOperator<B> diffusion_;
  Reactions<B> reactions_;
  StagedKernels<B> kernels_;
  ScalarCopies<B> copies_;
  FactoredLines<B> factored_{mesh_.domain()};
  std::optional<WallTransfer<B>> wall_transfer_;
  double eddy_rate_ = 0;
  ScalarStage stage_;        ///< that is under way
  WallLaws walls_;           ///< as it started
  double stage_length_ = 1;  ///< as a fraction of the step

  Buffer<B> inverse_storage_;
  Buffer<B> supply_;
  Buffer<B> smooth_;
  std::optional<Velocity<B>> open_;
  std::array<Buffer<B>, 3> held_;  ///< the leak, and the faces' conductances and ambient values
  /// By solid: what its implicit conduction brought in the last step, beyond the explicit rate.
  std::vector<double> wall_lags_;
  double small_cell_factor_ = 1;
  FaceFields<B> cross_flows_;  ///< empty unless they are limited
  std::array<Buffer<B>, 2> cross_shares_;
  Buffer<B> gained_;  ///< since the start of the step, if the storage is nonlinear
  bool carries_latent_heat_;
  std::array<double, 4> fastest_{};
  Index fastest_revision_ = -1;
  double source_rate_ = 0;
  double source_step_ = HUGE_VAL;
  double reaction_rate_ = 0;

  FieldRange range_;
  Budget budget_;
  /// What has entered in this attempt, to be booked if it is accepted.
  std::vector<std::function<void()>> bookings_;
  Later<FieldChange> change_;
  Later<double> steepest_;  ///< the present gradient, if there is buoyancy
  std::optional<BoundaryFlows> to_report_;
  double heat_ = 0;
  double storage_ = 0;
  SignalMonitor monitor_;
  double largest_change_ = 0;
};

}  // namespace septa
