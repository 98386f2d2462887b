#include "solver/linear/cpr.hpp"

#include "kernels/block_factor.hpp"
#include "kernels/error.hpp"
#include "kernels/global_sum.hpp"
#include "solver/linear/multigrid/multigrid.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

/// A cell's two rows of one column, weighted.
SEPTA_HD inline double weighted(const double* weights, const double* rows, Index cell) {
  return weights[2 * cell] * rows[2 * cell] + weights[2 * cell + 1] * rows[2 * cell + 1];
}

/// Each link takes the entry of the cell above it, and each row keeps its sum: the storage, and
/// what ties it to wells and boundaries. A well at a rate holds its cells together, but at no
/// level, and a stencil cannot say both. So most of the border's row sums join the diagonal, and
/// the rest stands for the bore. Returns how much further the level of all pressures truly yields
/// to a source.
template <int Bands, class B>
double load_pressure_matrix(B backend, const PressureStage& stage, BlockView blocks,
                            StencilMatrix<B>& matrix, const double* border_sums) {
  constexpr double lumped_share = 0.8;
  const StencilView pressure = matrix.view();
  const double* weights = stage.weights;
  const Totals<3> sums =
      global_total(backend, "pressure_links", stage.cells, [=] SEPTA_HD(Cell cell) {
        const double centre = weighted(weights, blocks.centre, cell);
        const double border = weighted(weights, border_sums, cell);
        double sum = centre;
        SEPTA_UNROLL
        for (int a = 0; a < Bands; ++a) {
          const double lower = weighted(weights, blocks.lower[a], cell);
          sum += lower + weighted(weights, blocks.upper[a], cell);
          pressure.lower[a][cell] = lower < 0 ? lower : 0;
        }
        pressure.centre[cell] = sum + lumped_share * border;
        return Totals<3>{{sum + border, sum + lumped_share * border, centre}};
      });
  matrix.share_rows();
  for_each_cell(backend, "pressure_diagonal", stage.cells, [=] SEPTA_HD(Cell cell) {
    double links = 0;
    SEPTA_UNROLL
    for (int a = 0; a < Bands; ++a) links -= pressure.lower[a][cell] + pressure.upper[a][cell];
    // A sum that rounding has swallowed must still leave the matrix definite.
    const double least = 1e-12 * links;
    const double centre = links + (pressure.centre[cell] > least ? pressure.centre[cell] : least);
    pressure.centre[cell] = centre > 0 ? centre : 1;
  });
  matrix.share_rows();
  const bool is_held = sums.sum(0) > 1e-11 * sums.sum(2) && sums.sum(1) > sums.sum(0);
  return is_held ? 1 / sums.sum(0) - 1 / sums.sum(1) : 0;
}

/// z = (pressures, 0), and left = A z − r. Only the first column of each block is read.
template <int Bands, class B>
void apply_pressures(B backend, const Subdomain& cells, BlockView blocks, const double* pressures,
                     const double* r, double* z, double* left) {
  const std::array<Index, 3> stride = cells.stride;
  for_each_cell(backend, "left_by_pressure", cells, [=] SEPTA_HD(Cell cell) {
    std::array<double, 2> sums{};
    SEPTA_UNROLL
    for (int n = 0; n < 2; ++n) {
      const Index row = 2 * cell + n;
      sums[n] = blocks.centre[row] * pressures[cell] - r[row];
      SEPTA_UNROLL
      for (int a = 0; a < Bands; ++a)
        sums[n] += blocks.lower[a][row] * pressures[cell - stride[a]] +
                   blocks.upper[a][row] * pressures[cell + stride[a]];
    }
    z[2 * cell] = pressures[cell];
    z[2 * cell + 1] = 0;
    left[2 * cell] = sums[0];
    left[2 * cell + 1] = sums[1];
  });
}

template <class B>
class Cpr final : public Preconditioner<B> {
 public:
  Cpr(const BlockMatrix<B>& matrix, const Border<B>* border, const PressureStage& stage)
      : matrix_(matrix),
        border_(border),
        stage_(stage),
        pressure_(stage.cells, star_stencil(stage.cells.dimensions), Symmetry::symmetric),
        cycle_(make_multigrid(pressure_)),
        factors_(matrix, /*with_neighbours=*/true),
        restricted_(stage.cells.size),
        pressures_(stage.cells.size),
        left_(matrix.rows().size),
        correction_(matrix.rows().size) {}

  std::string refresh() override {
    if (!factors_.factor()) throw NumericalError("its matrix has a zero pivot");
    if (stage_.is_kept) return {};
    left_.zero();
    if (has_border()) sum_border();
    constexpr std::array loaders{load_pressure_matrix<1, B>, load_pressure_matrix<2, B>,
                                 load_pressure_matrix<3, B>};
    level_yield_ =
        loaders[stage_.cells.dimensions - 1](B{}, stage_, matrix_.view(), pressure_, left_.data());
    return cycle_->refresh();
  }

  void apply(double* r, double* z, double* dot) override {
    const Subdomain& cells = stage_.cells;
    const double* weights = stage_.weights;
    double* restricted = restricted_.data();
    for_each_cell(B{}, "pressure_residual", cells,
                  [=] SEPTA_HD(Cell cell) { restricted[cell] = weighted(weights, r, cell); });
    cycle_->apply(restricted, pressures_.data(), nullptr);
    if (level_yield_ > 0) raise_level();
    fill_halo(B{}, cells, pressures_.data());
    constexpr std::array appliers{apply_pressures<1, B>, apply_pressures<2, B>,
                                  apply_pressures<3, B>};
    appliers[cells.dimensions - 1](B{}, cells, matrix_.view(), pressures_.data(), r, z,
                                   left_.data());
    if (has_border()) border_->add_product(z, left_.data());
    double* correction = correction_.data();
    factors_.solve(left_.data(), correction);
    for_each_cell(B{}, "second_stage", matrix_.rows(),
                  [=] SEPTA_HD(Cell row) { z[row] -= correction[row]; });
    Vectors<B>::dot(matrix_.rows(), r, z, dot);
  }

  bool is_replayable() const override { return true; }

  void raise_level() {
    const double* restricted = restricted_.data();
    global_reduce(
        B{}, "net_source", stage_.cells,
        [=] SEPTA_HD(Cell cell) { return Sum{{restricted[cell]}}; }, StoreSum{net_source_.data()});
    const double* source = net_source_.data();
    const double yield = level_yield_;
    double* pressures = pressures_.data();
    for_each_cell(B{}, "raise_level", stage_.cells,
                  [=] SEPTA_HD(Cell cell) { pressures[cell] += yield * *source; });
  }

  /// Into `left_`, over the columns of the pressures.
  void sum_border() {
    double* level = correction_.data();
    for_each_cell(B{}, "level_pressure", stage_.cells, [=] SEPTA_HD(Cell cell) {
      level[2 * cell] = 1;
      level[2 * cell + 1] = 0;
    });
    border_->add_product(level, left_.data());
  }

 private:
  bool has_border() const { return border_ != nullptr && !border_->is_empty(); }

  const BlockMatrix<B>& matrix_;
  const Border<B>* border_;
  const PressureStage& stage_;
  StencilMatrix<B> pressure_;
  PreconditionerPointer<B> cycle_;
  BlockFactor<B> factors_;
  double level_yield_ = 0;
  Buffer<B> net_source_{Index{1}};
  Buffer<B> restricted_;
  Buffer<B> pressures_;
  Buffer<B> left_;
  Buffer<B> correction_;
};

}  // namespace

template <class B>
PreconditionerPointer<B> make_cpr(const BlockMatrix<B>& matrix, const Border<B>* border,
                                  const PressureStage& stage) {
  return std::make_unique<Cpr<B>>(matrix, border, stage);
}

template PreconditionerPointer<CompiledBackend> make_cpr(const BlockMatrix<CompiledBackend>&,
                                                         const Border<CompiledBackend>*,
                                                         const PressureStage&);

}  // namespace septa
