#include "solver/linear/multigrid/multigrid.hpp"

#include <cmath>

#include "kernels/instantiate.hpp"
#include "solver/linear/multigrid/steps.hpp"

namespace septa {
namespace multigrid {
namespace {

/// Puts the largest diagonal near 2⁴⁰, which leaves floats room for coarse sums above it and for a
/// contrast of 10⁴⁰ below.
double scale_for(double largest) {
  return std::isnormal(largest) ? std::ldexp(1, std::min(40 - std::ilogb(largest), 1000)) : 1;
}

template <class B>
class Multigrid final : public Preconditioner<B> {
 public:
  /// The plan depends on the values, which may change, so there is room for any plan.
  explicit Multigrid(const StencilMatrix<B>& matrix)
      : matrix_(matrix),
        memory_(static_cast<Index>(most_bytes(matrix.domain().box.end,
                                              static_cast<double>(matrix.domain().size),
                                              matrix.view().arms))) {}

  std::string refresh() override {
    const Subdomain& grid = matrix_.domain();
    const Survey found = survey(matrix_);
    if (Plan plan = choose_plan(found, grid.global_cells); plan != plan_) {
      if (!levels_.empty()) memory_.zero();  // halos must be zero, and are about to move
      plan_ = std::move(plan);
      levels_ = lay_out(plan_, grid, matrix_.arms(), {memory_.data(), memory_.bytes()});
    }
    finest_ = {grid, plan_.axes, scale_for(found.largest), matrix_.view().centre};
    load_finest(matrix_, finest_, levels_.front());
    uses_lines() ? set_up<LineCycle<B>>() : set_up<PointCycle<B>>();
    return {};
  }

  void apply(double* r, double* z, double* dot) override {
    (uses_lines() ? LineCycle<B>::apply : PointCycle<B>::apply)(levels_, finest_, r, z, dot);
  }

  bool is_replayable() const override { return true; }

 private:
  bool uses_lines() const { return plan_.smoother == Smoother::lines; }

  template <class Cycle>
  void set_up() {
    for (std::size_t n = 0; n < levels_.size(); ++n) {
      Cycle::prepare_smoothing(levels_[n]);
      if (levels_[n].halved == Stage::none) break;
      Cycle::find_weights(levels_[n], levels_[n + 1]);
      form_coarse_matrix(B{}, levels_[n], levels_[n + 1]);
    }
  }

  const StencilMatrix<B>& matrix_;
  Buffer<B, std::byte> memory_;
  Plan plan_;
  Finest finest_;
  std::vector<Level> levels_;
};

}  // namespace
}  // namespace multigrid

template <class B>
PreconditionerPointer<B> make_multigrid(const StencilMatrix<B>& matrix) {
  return std::make_unique<multigrid::Multigrid<B>>(matrix);
}

double multigrid_fields(Int3 cells, int dimensions, int arms) {
  const double alignment = Layout::row_alignment(cells[0]);
  double field_size = alignment * std::ceil((cells[0] + 2.0) / alignment);
  for (int axis = 1; axis < dimensions; ++axis) field_size *= cells[axis] + 2.0;
  return multigrid::most_bytes(cells, field_size, arms) / (sizeof(double) * field_size);
}

#define SEPTA_MULTIGRID(B) \
  template PreconditionerPointer<B> make_multigrid(const StencilMatrix<B>&);
SEPTA_FOR_EACH_BACKEND(SEPTA_MULTIGRID)

}  // namespace septa
