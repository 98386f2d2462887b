#pragma once

#include "solver/finite_volume/diffusion/diffusion_operator.hpp"
#include "solver/finite_volume/initial_values.hpp"

namespace septa {

/// Shows variables to formulas, with their values on the boundary faces if another's boundary
/// condition names them.
template <class B>
class FaceValues {
 public:
  /// Keeps a reference to the variables.
  FaceValues(const Mesh<B>& mesh, const Problem& problem, std::vector<int> numbers,
             Variables& variables)
      : numbers_(std::move(numbers)), variables_(variables) {
    for (const int number : numbers_) {
      bool is_named = false;
      const DiffusionEquation& own = equation_of(problem, number);
      for (int other = 0; other <= pressure_variable(problem); ++other) {
        const DiffusionEquation& theirs = equation_of(problem, other);
        if (other == number || !DataList{{}, data_of(theirs).on_boundaries}.names(number)) continue;
        if (conducting_solids(theirs) != conducting_solids(own))
          refuse(theirs.origin,
                 "has a boundary condition that names a field which lives in other solids. Let "
                 "both live in the same ones.");
        is_named = true;
      }
      // Never empty on one rank alone.
      offsets_.emplace_back(is_named ? mesh_of(mesh, own).face_count() + 1 : 0);
    }
  }

  void show(int member, Variable variable) {
    offsets_[member].zero();
    variable.face_offset = offsets_[member].data();
    variables_.set(numbers_[member], variable);
  }

  /// Solves boundary laws that name each other in turn, until they agree. `updated(member)` brings
  /// that member's operator up to date, and returns it.
  template <class Updated>
  void settle(Updated updated) {
    constexpr int most_sweeps = 200;
    bool has_moved = true;
    for (int sweep = 0; has_moved && sweep < most_sweeps; ++sweep) {
      has_moved = false;
      for (int member = 0; member < std::ssize(numbers_); ++member) {
        const DiffusionOperator<B>& diffusion = updated(member);
        if (offsets_[member].empty()) continue;
        const Variable variable = variables_[numbers_[member]];
        const auto [change, magnitude] =
            diffusion.boundaries().store_offsets(variable.end, offsets_[member].data());
        if (numbers_.size() == 1 || !(change > 1e-11 * magnitude)) continue;
        variables_.set(numbers_[member], variable);
        has_moved = true;
      }
    }
  }

 private:
  std::vector<int> numbers_;
  Variables& variables_;
  std::vector<Buffer<B>> offsets_;
};

}  // namespace septa
