#pragma once

#include "solver/finite_volume/patches.hpp"
#include "solver/physics/two_phase/rock.hpp"
#include "solver/physics/two_phase/throughput.hpp"
#include "solver/time/step.hpp"

namespace septa {

/// The conditions on the sides of a reservoir. A side with a pressure is a cell in the halo, which
/// lies on the face, so the law's own flux crosses it.
template <class B>
class ReservoirSides {
 public:
  /// Opens those faces of the rock. Keeps the references.
  ReservoirSides(const Mesh<B>& mesh, const Reservoir& reservoir, Rock<B>& rock);

  bool hold_pressure() const { return hold_pressure_; }
  /// Puts the pressures of the step's end in the halos of the unknowns, and takes the fluxes of its
  /// middle.
  void start_step(const Step& step, CellView<double> pressure, CellView<double> saturation);
  /// Adds the prescribed fluxes to the rows of `inflow`, and measures all that crosses.
  void add_inflow(const PhaseFields& phases, double* inflow);
  /// As last measured.
  const std::array<Throughput, 6>& by_side() const { return by_side_; }
  Throughput total() const;

  void open_faces();

 private:
  struct Part {
    Patch<B, PhaseCondition> patch;
    Sampler<B> value;
    Sampler<B> saturation;
  };

  const Mesh<B>& mesh_;
  Rock<B>& rock_;
  double darcy_;
  std::vector<Part> parts_;
  std::array<std::optional<Range>, 6> open_;  ///< the faces of each side that has any part
  bool hold_pressure_ = false;
  // By face:
  Buffer<B> held_shares_;
  Buffer<B> supply_;
  Buffer<B> samples_;
  std::array<Throughput, 6> by_side_{};
};

}  // namespace septa
