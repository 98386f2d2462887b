#include "solver/linear/multigrid/grading.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/launch.hpp"

namespace septa::multigrid {
namespace {

/// The sample is a square lattice of whole lines along each axis.
constexpr int lines_across = 5;
constexpr int sampled_lines = lines_across * lines_across;
/// Makes every logarithm positive, so that 0 can mean no sample.
constexpr double log_offset = 2048;
/// The root mean square, in log₂ of a coupling, up to which a point smoother copes.
constexpr double harmless_misfit = 0.9;
constexpr int fitting_sweeps = 5;

SEPTA_HD inline Int3 sampled_cell(Int3 cells, int axis, int position, int line) {
  const auto across = [](Index length, int n) {
    return static_cast<int>((2 * n + 1) * length / (2 * Index{lines_across}));
  };
  const int one = line % lines_across;
  const int other = line / lines_across;
  return {axis == 0 ? position : across(cells[0], one),
          axis == 1 ? position : across(cells[1], axis == 0 ? one : other),
          axis == 2 ? position : across(cells[2], other)};
}

/// Three logarithms for each sample, where this rank has the cell and it is coupled along all axes.
template <class B>
void sample_couplings(B backend, const Subdomain& domain, StencilView matrix, int axis,
                      double* samples) {
  const Range all = Range::packed({{}, {sampled_lines, domain.global_cells[axis], 1}});
  const auto sample = [=] SEPTA_HD(Cell n) {
    const Int3 cell = domain.local(sampled_cell(domain.global_cells, axis, n.j, n.i));
    Point coupling{};
    for (int a = 0; a < 3 && domain.box.contains(cell); ++a)
      coupling[a] = std::fmax(std::fabs(matrix.lower[a][domain.cell(cell)]),
                              std::fabs(matrix.upper[a][domain.cell(cell)]));
    const bool counts = coupling[0] > 0 && coupling[1] > 0 && coupling[2] > 0;
    for (int a = 0; a < 3; ++a)
      samples[3 * n.at + a] = counts ? log_offset + std::log2(coupling[a]) : 0;
  };
  for_each_cell(backend, "sample_couplings", all, seldom(sample));
}

/// Backfitting of log₂ (coupling along a) = g(cell) + strength[a](position along a).
class StrengthFit {
 public:
  explicit StrengthFit(Int3 cells) : cells_(cells) {
    for (int axis = 0; axis < 3; ++axis) strength_[axis].resize(cells[axis]);
  }

  /// Refits one axis to its lines. Returns the misfit that is left, which is NaN without samples.
  double refit(int axis, std::span<const double> samples) {
    std::vector<double>& own = strength_[axis];
    std::array<double, sampled_lines> across{};
    for (int line = 0; line < sampled_lines; ++line) {
      const Int3 cell = sampled_cell(cells_, axis, 0, line);
      for (const int other : {(axis + 1) % 3, (axis + 2) % 3})
        across[line] += strength_[other][cell[other]] / 2;
    }
    double squares = 0;
    double all = 0;
    for (int position = 0; position < cells_[axis]; ++position) {
      double sum = 0;
      double count = 0;
      for (int line = 0; line < sampled_lines; ++line) {
        const double* logs = &samples[3 * (Index{position} * sampled_lines + line)];
        if (logs[0] == 0) continue;
        const double value =
            logs[axis] - (logs[(axis + 1) % 3] + logs[(axis + 2) % 3]) / 2 + across[line];
        sum += value;
        squares += value * value;
        ++count;
      }
      // A layer without samples takes after the one before it, or else the first that has some.
      own[position] = count > 0 ? sum / count : own[std::max(position - 1, 0)];
      if (all == 0 && count > 0) std::fill_n(own.begin(), position, own[position]);
      squares -= sum * own[position];
      all += count;
    }
    return std::sqrt(std::fabs(squares) / all);
  }

  Widths widths() const {
    Widths widths = strength_;
    for (std::vector<double>& along : widths)
      for (double& value : along) value = std::exp2(-value / 2);
    return widths;
  }

 private:
  Int3 cells_;
  std::array<std::vector<double>, 3> strength_;
};

}  // namespace

template <class B>
Widths fit_widths(const StencilMatrix<B>& matrix, Buffer<B>& scratch) {
  const Subdomain& domain = matrix.domain();
  std::array<Index, 4> starts{};
  for (int axis = 0; axis < 3; ++axis)
    starts[axis + 1] = starts[axis] + Index{3} * sampled_lines * domain.global_cells[axis];
  scratch.ensure(starts[3]);
  for (int axis = 0; axis < 3; ++axis)
    sample_couplings(B{}, domain, matrix.view(), axis, scratch.data() + starts[axis]);
  std::vector<double> samples = scratch.to_host();
  domain.communicator->sum(samples);

  StrengthFit fit(domain.global_cells);
  Point misfit{};
  for (int sweep = 0; sweep < fitting_sweeps; ++sweep)
    for (int axis = 0; axis < 3; ++axis)
      misfit[axis] = fit.refit(axis, std::span(samples).subspan(starts[axis]));
  const Survey fitted = survey_of(fit.widths(), domain.global_cells);
  // Beside a stretching that is far greater still, lines would do worse.
  const double allowed = std::max(harmless_misfit, std::ranges::min(fitted.spread_across) / 2);
  const bool fits = std::ranges::all_of(misfit, [=](double left) { return left <= allowed; });
  return fits && fitted.defeats_lines() ? fitted.widths : Widths{};
}

template Widths fit_widths(const StencilMatrix<CompiledBackend>&, Buffer<CompiledBackend>&);

}  // namespace septa::multigrid
