#pragma once

#include "solver/finite_volume/diffusion/diffusion_operator.hpp"

namespace septa {

/// Two reactants fall steeply to 0 at their front, where limited cross terms would mix them far too
/// fast. A reaction that runs backwards below 0 can make good their loss instead, at the price of
/// an undershoot of a hundredth of their scale.
template <class B>
class Undershoot {
 public:
  /// What a member of the set is like in the present stage.
  struct State {
    CellView<const double> values;
    FieldRange limits;
    double scale;
    bool limits_cross_terms;
  };

  /// Adds a member, once it has its initial values. `is_restored` says that its source pushes it
  /// back from below 0. Keeps the reference.
  void add(const DiffusionOperator<B>& diffusion, int variable, CellView<const double> initial,
           bool is_restored);

  /// The error of a step may have left a member a little below 0, where neither its start nor its
  /// data could take it. This takes that off a range. `extent` is that of all its values so far.
  FieldRange removed_from(FieldRange range, int member, double extent, double lowest_data) const;

  /// Moves the restored flows by `share` of the way to those of these states.
  void update(const std::vector<State>& states, double share, CellView<double> scratch);
  /// What its source gives back to each cell at the largest undershoot that keeps the others within
  /// their limits; null if it has none.
  const double* restored_flows(int member) const {
    return members_.empty() ? nullptr : members_[member].restored.data();
  }

  void store_restored_flows(const std::vector<State>& states, int own,
                            CellView<double> restored) const;

 private:
  struct Member {
    const DiffusionOperator<B>* diffusion;
    int variable;
    bool starts_negative;
    bool is_restored;
    Buffer<B> restored{};
  };

  std::vector<Member> members_;  ///< none for a scalar that is alone
};

}  // namespace septa
