#include "solver/linear/multigrid/multigrid.hpp"

#include <cmath>

#include "kernels/instantiate.hpp"
#include "solver/linear/multigrid/grading.hpp"
#include "solver/linear/multigrid/placement.hpp"
#include "solver/linear/multigrid/sharing.hpp"
#include "solver/linear/multigrid/steps.hpp"
#include "solver/linear/multigrid/unsymmetric.hpp"

namespace septa {
namespace multigrid {
namespace {

/// Puts the largest diagonal near 2⁴⁰, which leaves floats room for coarse sums above it and for a
/// contrast of 10⁴⁰ below.
double scale_for(double largest) {
  return std::isnormal(largest) ? std::ldexp(1, std::min(40 - std::ilogb(largest), 1000)) : 1;
}

/// On one rank.
Index bytes_for(const Survey& survey, const Subdomain& grid, const Bands& bands, bool joins) {
  const Plan plan = choose_plan(survey, grid.global_cells);
  std::vector<Level> levels = lay_out(plan, grid, bands, joins);
  return Placement(levels, plan.smoother).bytes();
}

/// In layered rock, lines are expected to run along the last axis.
Survey foresee(Int3 cells, const MultigridOutlook& outlook) {
  Survey survey = survey_of(outlook.widths, cells);
  if (!outlook.is_layered) return survey;
  constexpr double spread_of_rock = 2;
  const int up = cells[2] > 1 ? 2 : 1;
  for (int axis = 0; axis < 3; ++axis)
    if (axis != up && cells[3 - up - axis] > 1)
      survey.spread_across[axis] = std::hypot(survey.spread_across[axis], spread_of_rock);
  survey.widths = {};
  return survey;
}

/// The caller's system on a split that suits the cycle better.
template <class B>
struct MovedSystem {
  Redistribution move;
  StencilMatrix<B> matrix;
  Buffer<B> r;
  Buffer<B> z;

  MovedSystem(const StencilMatrix<B>& original, const Subdomain& domain)
      : move(original.domain(), domain),
        matrix(domain, original.bands(), Symmetry::symmetric),
        r(domain.size),
        z(domain.size) {}

  void load(const StencilMatrix<B>& original) {
    move.forward(B{}, original.view().centre, matrix.view().centre);
    for (int band = 0; band < matrix.view().bands; ++band)
      move.forward(B{}, original.view().lower[band], matrix.view().lower[band]);
    matrix.share_rows();
  }
};

template <class B>
class Multigrid final : public Preconditioner<B> {
 public:
  explicit Multigrid(const StencilMatrix<B>& matrix) : matrix_(matrix) {}

  std::string refresh() override {
    Survey found = survey(matrix_);
    if (found.defeats_lines()) found.widths = fit_widths(matrix_, samples_);
    if (Plan plan = choose_plan(found, matrix_.domain().global_cells); plan != plan_)
      follow(std::move(plan), found);
    if (moved_) moved_->load(matrix_);
    finest_ = {matrix().domain(), plan_.axes, scale_for(found.largest), matrix().view().centre};
    uses_lines() ? set_up<LineCycle<B>>() : set_up<PointCycle<B>>();
    return {};
  }

  void apply(double* r, double* z, double* dot) override {
    const auto cycle = uses_lines() ? LineCycle<B>::apply : PointCycle<B>::apply;
    if (!moved_) return cycle(levels_, finest_, r, z, dot);
    moved_->move.forward(B{}, r, moved_->r.data());
    cycle(levels_, finest_, moved_->r.data(), moved_->z.data(), dot);
    moved_->move.backward(B{}, moved_->z.data(), z);
  }

  bool is_replayable() const override { return true; }

 private:
  bool uses_lines() const { return plan_.smoother == Smoother::lines; }
  const StencilMatrix<B>& matrix() const { return moved_ ? moved_->matrix : matrix_; }

  void follow(Plan plan, Survey found) {
    plan_ = std::move(plan);
    moved_.reset();
    if (const auto other = finest_split(matrix_.domain(), plan_)) moved_.emplace(matrix_, *other);
    levels_ = lay_out(plan_, matrix().domain(), matrix_.bands(), B::is_gpu);
    placement_.emplace(levels_, plan_.smoother);
    Index bytes = placement_->bytes();
    if (bytes <= memory_.size()) {
      B::fill_bytes(memory_.data(), 0, bytes);  // halos must be zero, and have moved
    } else {
      // Steps tend to grow, and then need the levels that their mass term now spares.
      found.dominance = 1;
      if (!matrix_.domain().is_split())
        bytes = std::max(bytes, bytes_for(found, matrix_.domain(), matrix_.bands(), B::is_gpu));
      memory_ = {};
      memory_.ensure(bytes);
    }
    placement_->settle_in(B{}, memory_.data());
  }

  template <class Cycle>
  void set_up() {
    placement_->clear_for(B{}, 0);
    load_finest(matrix(), finest_, levels_.front());
    for (std::size_t n = 1; n < levels_.size(); ++n) {
      placement_->clear_for(B{}, n);
      if (levels_[n - 1].move) {
        move_matrix(B{}, levels_[n - 1], levels_[n]);
      } else {
        Cycle::find_weights(levels_[n - 1], levels_[n]);
        form_coarse_matrix(B{}, levels_[n - 1], levels_[n]);
      }
    }
    placement_->clear_for(B{}, levels_.size());
    if (placement_->evicts_finest()) load_finest(matrix(), finest_, levels_.front());
    for (const Level& level : levels_) Cycle::prepare_smoothing(level);
  }

  const StencilMatrix<B>& matrix_;
  Buffer<B, std::byte> memory_;
  Buffer<B> samples_;
  Plan plan_;
  std::optional<MovedSystem<B>> moved_;
  Finest finest_;
  std::vector<Level> levels_;
  std::optional<Placement> placement_;
};

}  // namespace
}  // namespace multigrid

template <class B>
PreconditionerPointer<B> make_multigrid(const StencilMatrix<B>& matrix) {
  if (!matrix.is_symmetric()) return multigrid::make_unsymmetric(matrix);
  return std::make_unique<multigrid::Multigrid<B>>(matrix);
}

double multigrid_fields(Int3 cells, int dimensions, int bands, const MultigridOutlook& outlook) {
  // The counts of an absurd grid would overflow.
  constexpr double usual_fields = 7;
  if (std::ranges::max(cells) > 1e8 || 1.0 * cells[0] * cells[1] * cells[2] > 1e14)
    return usual_fields;
  const Subdomain grid(cells, dimensions);
  const Index bytes = multigrid::bytes_for(
      multigrid::foresee(cells, outlook), grid,
      (bands > dimensions ? edge_stencil : star_stencil)(dimensions), /*joins=*/false);
  return static_cast<double>(bytes) / static_cast<double>(sizeof(double) * grid.size);
}

#define SEPTA_MULTIGRID(B) \
  template PreconditionerPointer<B> make_multigrid(const StencilMatrix<B>&);
SEPTA_FOR_EACH_BACKEND(SEPTA_MULTIGRID)

}  // namespace septa
