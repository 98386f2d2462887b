#pragma once

#include "solver/finite_volume/diffusion/diffusion_operator.hpp"

namespace septa {

/// The range that a source which names scalars cannot make its own scalar leave. A bound holds if
/// the source at that value never points outwards, wherever the others lie in their ranges: an
/// invariant rectangle (Chueh, Conley and Smoller, 1977). Interval arithmetic decides that.
class SourceBounds {
 public:
  /// `variables` is their number in the problem.
  template <class B>
  SourceBounds(const DiffusionOperator<B>& diffusion, int variables);

  /// That of the variable `own`, widened to 0 or to infinity on each side that does not hold.
  FieldRange confine(std::vector<FieldRange> ranges, int own) const;
  /// True if the source can be larger just below 0 than at 0, while the others are positive.
  bool restores(int own) const;

 private:
  Interval bounds(const std::vector<FieldRange>& ranges) const;

  int variables_;
  FieldValue formula_;  ///< with further variables in place of what varies in space alone
  std::vector<FieldRange> in_space_;
};

}  // namespace septa
