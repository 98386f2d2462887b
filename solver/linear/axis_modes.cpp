#include "solver/linear/axis_modes.hpp"

#include <cblas.h>
#include <lapacke.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/error.hpp"

namespace septa {
namespace {

using std::numbers::pi;

bool nearly(double a, double b) { return std::abs(a - b) <= 1e-14 * std::abs(b); }

/// Half waves that mode m fits into the axis.
double half_waves(Waves waves, int mode) {
  switch (waves) {
    case Waves::periodic: return 2.0 * mode;
    case Waves::even_even: return mode;
    case Waves::odd_odd: return mode + 1;
    default: return mode + 0.5;
  }
}

/// Orthonormal vectors, one after another.
std::vector<double> wave_vectors(Waves waves, Index cells) {
  std::vector<double> vectors(cells * cells);
  for (int mode = 0; mode < cells; ++mode) {
    double* vector = vectors.data() + mode * cells;
    for (int i = 0; i < cells; ++i) {
      const double place = waves == Waves::periodic ? i : i + 0.5;
      const double angle = pi * std::fmod(half_waves(waves, mode) * place, 2.0 * cells) / cells;
      const bool starts_at_zero = waves == Waves::odd_odd || waves == Waves::odd_even;
      vector[i] = starts_at_zero ? std::sin(angle) : std::cos(angle);
      if (waves == Waves::periodic) vector[i] += std::sin(angle);
    }
    const double norm = std::sqrt(std::inner_product(vector, vector + cells, vector, 0.0));
    for (int i = 0; i < cells; ++i) vector[i] /= norm;
  }
  return vectors;
}

/// Scaling by the roots of the widths makes the operator symmetric.
std::vector<double> symmetric_eigenvectors(const AxisOperator& axis, std::vector<double>& values) {
  const int cells = axis.cells();
  const std::vector<double>& faces = axis.conductance;
  std::vector<double> beside(cells);
  for (int i = 0; i < cells; ++i) {
    values.push_back((faces[i] + faces[i + 1]) / axis.widths[i]);
    beside[i] = -faces[i + 1] / std::sqrt(axis.widths[i]) / std::sqrt(axis.widths[(i + 1) % cells]);
  }
  std::vector<double> vectors(Index{cells} * cells);
  for (Index i = 0; i < cells && axis.periodic; ++i) {
    const Index next = (i + 1) % cells;
    vectors[i * cells + i] += values[i];
    vectors[i * cells + next] += beside[i];
    vectors[next * cells + i] += beside[i];
  }
  openblas_set_num_threads(1);  // the same bits on any machine's thread count
  const int status = axis.periodic ? LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', cells,
                                                    vectors.data(), cells, values.data())
                                   : LAPACKE_dstevd(LAPACK_COL_MAJOR, 'V', cells, values.data(),
                                                    beside.data(), vectors.data(), cells);
  if (status != 0) throw NumericalError("LAPACK found no eigenvectors for a stretched axis");
  return vectors;
}

/// LAPACK's error grows with the largest eigenvalue, so the known null vector is put in by hand
/// and taken out of the others.
void make_null_mode_exact(const AxisOperator& axis, std::vector<double>& vectors) {
  const Index cells = axis.cells();
  const double length = std::accumulate(axis.widths.begin(), axis.widths.end(), 0.0);
  for (int i = 0; i < cells; ++i) vectors[i] = std::sqrt(axis.widths[i] / length);
  for (int mode = 1; mode < cells; ++mode) {
    double* vector = vectors.data() + mode * cells;
    const double overlap = std::inner_product(vector, vector + cells, vectors.begin(), 0.0);
    for (int i = 0; i < cells; ++i) vector[i] -= overlap * vectors[i];
  }
}

}  // namespace

bool AxisOperator::is_closed() const {
  return periodic || (conductance.front() == 0 && conductance.back() == 0);
}

std::optional<Waves> AxisOperator::waves() const {
  const double inner = conductance[1];
  const bool uniform =
      cells() > 1 &&
      std::ranges::all_of(widths, [&](double width) { return nearly(width, widths[0]); }) &&
      std::all_of(conductance.begin() + 1, conductance.end() - 1,
                  [&](double face) { return nearly(face, inner); });
  if (!uniform) return std::nullopt;
  if (periodic) return Waves::periodic;
  for (const double end : {conductance.front(), conductance.back()})
    if (end != 0 && !nearly(end, 2 * inner)) return std::nullopt;
  if (conductance.front() == 0) return conductance.back() == 0 ? Waves::even_even : Waves::even_odd;
  return conductance.back() == 0 ? Waves::odd_even : Waves::odd_odd;
}

std::vector<double> AxisOperator::wave_eigenvalues() const {
  const Waves kind = waves().value();
  std::vector<double> values;
  for (int mode = 0; mode < cells(); ++mode) {
    const int alias = kind == Waves::periodic ? std::min(mode, cells() - mode) : mode;
    const double sine = std::sin(pi * half_waves(kind, alias) / (2 * cells()));
    values.push_back(4 * conductance[1] / widths[0] * sine * sine);
  }
  return values;
}

AxisModes find_modes(const AxisOperator& axis) {
  const Index cells = axis.cells();
  AxisModes modes;
  std::vector<double> vectors;
  if (const auto waves = axis.waves()) {
    modes.eigenvalues = axis.wave_eigenvalues();
    vectors = wave_vectors(*waves, cells);
  } else {
    vectors = symmetric_eigenvectors(axis, modes.eigenvalues);
    if (axis.is_closed() && axis.conductance[1] > 0) make_null_mode_exact(axis, vectors);
    if (axis.is_closed()) modes.eigenvalues[0] = 0;
  }
  modes.forward.resize(vectors.size());
  modes.backward.resize(vectors.size());
  for (Index mode = 0; mode < cells; ++mode)
    for (Index i = 0; i < cells; ++i) {
      const double root = std::sqrt(axis.widths[i]);
      modes.forward[mode * cells + i] = vectors[mode * cells + i] * root;
      modes.backward[i * cells + mode] = vectors[mode * cells + i] / root;
    }
  return modes;
}

}  // namespace septa
