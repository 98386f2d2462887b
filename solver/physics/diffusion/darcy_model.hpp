#pragma once

#include "solver/physics/carrier.hpp"
#include "solver/physics/diffusion/diffusion_model.hpp"

namespace septa {

/// Darcy flow: a diffusing pressure, and the velocity that follows from it.
template <class B>
class DarcyModel final : public DiffusionModel<B>, public Carrier<B> {
 public:
  DarcyModel(const Mesh<B>& mesh, const Problem& problem, const ScalarSpan& scalars);

  void begin() override;
  void solve_steady() override;
  StepError attempt(const Step& step) override;
  void accept(const Step& step) override;
  FluidFlows flows() override;

  void report(Readings& readings) override;
  void archive(const ArchiveGroup& state) override;
  bool has_field(const std::string& name) const override;
  CentredField centred(const std::string& name) override;
  void write(const std::string& name, const FieldSink& sink) override;
  void interpolate(const std::string& name, const PointInCell* points, int count,
                   double* values) override;

 private:
  /// Through the faces along x, y and z, then from the sources and through the connections.
  using Flows = std::array<Buffer<B>, 5>;

  void observe(const double* pressure, bool last) override;
  void measure_flows(const double* pressure, Flows& flows);
  bool stays_as_it_is(const Step& step) const;
  CentredField velocity(int axis);

  const Mesh<B>& mesh_;
  const Problem& problem_;
  std::array<Buffer<B>, 3> velocity_;
  std::array<Index, 3> velocity_state_{-1, -1, -1};

  bool carries_scalars_;
  Flows present_;
  Flows mean_;
  InnerFlows inner_;
  Index revision_ = 0;
  double solved_at_ = 0;
  bool in_attempt_ = false;
};

}  // namespace septa
