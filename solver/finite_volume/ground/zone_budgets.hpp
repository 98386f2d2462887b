#pragma once

#include "solver/finite_volume/scalar_equation.hpp"

namespace septa {

/// What enters and leaves each of a problem's zones, term by term, at one moment.
template <class B>
class ZoneBudgets {
 public:
  /// Keeps all references.
  ZoneBudgets(const Mesh<B>& mesh, const Problem& problem);

  /// `equation` is Darcy's, and stands at these pressures.
  void report(ScalarEquation<B>& equation, CellView<const double> p, Diagnostics& diagnostics);

 private:
  const Mesh<B>& mesh_;
  const Problem& problem_;
  std::vector<SampledField<B>> zones_;
  Buffer<B> stored_;
  Buffer<B> sources_;
  FaceFields<B> flows_;
};

}  // namespace septa
