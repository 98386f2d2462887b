#pragma once

#include "solver/physics/navier_stokes/projection.hpp"

namespace septa {

/// Holds the mean velocity along periodic axes, by a uniform force that is adjusted like the
/// pressure: each stage applies the last one, and corrects it by what was missing.
template <class B>
class BulkFlow {
 public:
  BulkFlow(const Mesh<B>& mesh, const Flow& flow, const Obstacles<B>& obstacles);

  /// The force per unit mass along each axis, in device memory.
  const double* force() const { return state_.data(); }
  Point read_force() const;

  /// Finds the flow that a uniform push starts around obstacles. Call before hold(), and again
  /// whenever they may have changed.
  void prepare(Projection<B>& projection, double fluid_volume);
  /// Adds that flow to a projected velocity until its mean is right.
  void hold(const AnyVelocityFields& u, const PressureUpdate& update);
  void archive(const ArchiveGroup& state);

 private:
  struct Response {
    std::optional<AnyVelocityBuffer<B>> velocity;  ///< none without obstacles: it is uniform then
    AnyBuffer<B> potential;
    double mean = 1;
  };

  const Mesh<B>& mesh_;
  const Flow& flow_;
  const Obstacles<B>& obstacles_;
  Index revision_ = -1;
  std::array<Response, 3> responses_;
  double volume_ = 0;
  Buffer<B> state_{4};  ///< three forces, then the last correction
};

}  // namespace septa
