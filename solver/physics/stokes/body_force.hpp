#pragma once

#include "solver/physics/stokes/stokes_operator.hpp"

namespace septa {

/// The force and the buoyancy that load a Stokes flow.
template <class B>
class BodyForce {
 public:
  /// Keeps all references.
  BodyForce(StokesOperator<B>& stokes, const Problem& problem, const Variables& scalars);

  bool varies() const;
  /// Writes the force per volume at each node, as a block vector.
  void store(double time, double* force);
  /// Writes the whole right-hand side, with what the walls and the open sides bring.
  void sample(double time, double* load);

 private:
  struct Term {
    int axis;
    Sampler<B> sampler;
  };

  StokesOperator<B>& stokes_;
  const Flow& flow_;
  std::vector<Term> terms_;
};

}  // namespace septa
