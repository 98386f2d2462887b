#include "solver/linear/separable_solver.hpp"

#include "kernels/factored_lines.hpp"
#include "kernels/product.hpp"
#include "kernels/split.hpp"
#include "kernels/split_lines.hpp"

namespace septa {
namespace {

/// True if each rank holds a slab across an axis, with that axis slowest in memory.
bool lies_in_slabs(const Subdomain& domain, int axis) {
  return !domain.is_split() || (axis > 0 && domain.parts[axis] == domain.communicator->size());
}

/// Lines go along the axis that would be dearest to transform, and that gives every rank a slab.
Int3 choose_order(const std::array<AxisOperator, 3>& axes, const Subdomain& domain, bool is_gpu) {
  const auto cost = [&](int axis) {
    const auto waves = axes[axis].waves();
    const double cells = axes[axis].cells();
    if (cells == 1) return 0.0;
    if (waves == Waves::periodic) return 1.0;
    return waves && !is_gpu ? 2.0 : 2 + cells / 32;
  };
  const auto merit = [&](int axis) {
    const int slabs = std::min(axes[axis].cells() / thinnest_part, domain.communicator->size());
    const double transposes = (axis == 0 ? 2 : 0) + (lies_in_slabs(domain, axis) ? 0 : 3);
    return std::pair(std::max(slabs, 1), cost(axis) - transposes);
  };
  int line = domain.dimensions - 1;
  for (int axis = line - 1; axis >= 0; --axis)
    if (merit(axis) > merit(line)) line = axis;
  return {line == 0 ? 1 : 0, line == 2 ? 1 : 2, line};
}

/// This rank's slab across an axis, stored without gaps. With too few planes, some ranks get none.
Subdomain slab_of(const Subdomain& domain, int axis) {
  Subdomain slab = domain;
  if (!lies_in_slabs(domain, axis)) {
    Split split{domain.global_cells};
    split.parts[axis] =
        std::clamp(split.cells[axis] / thinnest_part, 1, domain.communicator->size());
    slab = split.subdomain(*domain.communicator, domain.dimensions, domain.periodic);
    if (domain.communicator->rank() >= split.ranks()) slab.box.end[axis] = 0;
  }
  static_cast<Range&>(slab) = Range::packed(slab.box);
  // Kernels need x fastest. Swapping y and z is free; lines along x take a transpose.
  if (axis == 1) slab.stride = {1, Index{slab.cells(0)} * slab.cells(2), slab.cells(0)};
  for (int other = 0; other < 3; ++other) {
    slab.halo[other] = slab.is_split(other) ? 1 : 0;
    slab.periodic[other] = slab.periodic[other] && slab.is_split(other);
  }
  return slab;
}

template <class Real, class B>
TransformPointer<Real> make_fast_transform([[maybe_unused]] B backend, [[maybe_unused]] Int3 cells,
                                           [[maybe_unused]] int axis,
                                           [[maybe_unused]] std::optional<Waves> waves) {
  if constexpr (!B::is_gpu) {
    if (waves) return make_wave_transform<Real>(backend, cells, axis, *waves);
  }
  return nullptr;
}

}  // namespace

template <class B, class Real>
SeparableSolver<B, Real>::SeparableSolver(const Subdomain& domain,
                                          const std::array<AxisOperator, 3>& axes)
    : order_(choose_order(axes, domain, B::is_gpu)),
      domain_(domain),
      slab_(slab_of(domain, order_[2])),
      cells_{slab_.cells(order_[0]), slab_.cells(order_[1]), slab_.cells(order_[2])} {
  if (!lies_in_slabs(domain, order_[2])) {
    to_slabs_.emplace(domain, slab_);
    unmoved_.ensure(domain.size);
  } else if (domain.is_split()) {
    margin_ *= 2 + Index{cells_[0]} * cells_[1] / margin_;  // room for a halo
  }
  plan_transforms(axes);

  const AxisOperator& line = axes[order_[2]];
  periodic_lines_ = line.periodic;
  // A singular line is tied to zero at its first row. As it is balanced, that only shifts it.
  if (line.is_closed() && slab_.first[order_[2]] == 0)
    pin_ = line.conductance[1] > 0 ? line.conductance[1] / line.widths[0] : 1;
  std::vector<double> rows;
  for (const int face : {0, 1})
    for (int k = slab_.first[order_[2]]; k < slab_.first[order_[2]] + cells_[2]; ++k)
      rows.push_back(line.conductance[k + face] / line.widths[k]);
  line_rows_ = Buffer<B>(rows);
  if constexpr (B::is_gpu && std::is_same_v<Real, float>) {
    if (!domain.is_split() && cells_[2] > 1 && cells_[2] <= longest_factored_line)
      single_lines_.emplace(rows, line.periodic, eigenvalues_);
  }
  spare_.ensure(eigenvalues_.size() * cells_[2]);
  values_.ensure(spare_.size() + 2 * margin_);
}

template <class B, class Real>
void SeparableSolver<B, Real>::plan_transforms(const std::array<AxisOperator, 3>& axes) {
  Int3 planned = cells_;  // a rank without a slab plans all the same, for the description
  planned[2] = std::max(planned[2], 1);
  const auto is_fourier = [&](int n) { return axes[order_[n]].waves() == Waves::periodic; };
  const auto describe = [&](const std::string& method, int n) {
    description_ += method + " along " + "xyz"[order_[n]] + ", ";
  };
  std::array<std::vector<double>, 2> eigenvalues;
  for (const int n : {1, 0}) {
    const AxisOperator& axis = axes[order_[n]];
    const auto waves = axis.waves();
    if (is_fourier(0) && is_fourier(n)) {
      eigenvalues[n] = axis.wave_eigenvalues();
      normalisation_ /= axis.cells();
      describe("FFT", n);
    } else if (auto fast = make_fast_transform<Real>(B{}, planned, n, waves)) {
      transforms_.push_back(std::move(fast));
      eigenvalues[n] = axis.wave_eigenvalues();
      normalisation_ /= (axis.periodic ? 1 : 2) * axis.cells();
      describe(axis.periodic ? "FFT" : "cosines or sines", n);
    } else {
      const AxisModes modes = find_modes(axis);
      eigenvalues[n] = modes.eigenvalues;
      if (axis.cells() == 1) continue;
      transforms_.push_back(
          make_matrix_transform<Real>(B{}, planned, n, modes.forward, modes.backward));
      describe(waves ? "cosines or sines by GEMM" : "eigenvectors by GEMM", n);
    }
  }
  if (is_fourier(0))
    transforms_.push_back(make_fourier_transform<Real>(B{}, planned, is_fourier(1)));
  description_ += std::string("tridiagonal solves along ") + "xyz"[order_[2]];

  // The real and imaginary parts of a Fourier mode are two lines with one eigenvalue.
  const int row = is_fourier(0) ? 2 * (cells_[0] / 2 + 1) : cells_[0];
  std::vector<double> of_lines;
  for (const double across : eigenvalues[1])
    for (int i = 0; i < row; ++i)
      of_lines.push_back(across + eigenvalues[0][is_fourier(0) ? i / 2 : i]);
  eigenvalues_ = Buffer<B>(of_lines);
}

template <class B, class Real>
void SeparableSolver<B, Real>::solve(double shift) {
  if (to_slabs_) to_slabs_->forward(B{}, unmoved_.data(), slab_values());
  if (cells_[2] > 0) solve_slab(shift);
  if (to_slabs_) to_slabs_->backward(B{}, slab_values(), unmoved_.data());
}

template <class B, class Real>
void SeparableSolver<B, Real>::solve_slab(double shift) {
  Real* current = slab_values();
  Real* other = spare_.data();
  const auto then = [&](auto step) {
    step(current, other);
    std::swap(current, other);
  };
  const bool transposed = order_[2] == 0;
  if (transposed) then([&](Real* from, Real* to) { transpose(from, to, false); });
  for (const TransformPointer<Real>& transform : transforms_)
    then([&](Real* from, Real* to) { transform->forward(from, to); });
  solve_modes(shift, current);
  for (std::size_t n = transforms_.size(); n-- > 0;)
    then([&](Real* from, Real* to) { transforms_[n]->backward(from, to); });
  if (transposed) then([&](Real* from, Real* to) { transpose(from, to, true); });
}

template <class B, class Real>
void SeparableSolver<B, Real>::transpose(const Real* from, Real* to, bool back) const {
  const int plane = cells_[0] * cells_[1];
  const int width = back ? cells_[2] : plane;
  const Index height = back ? plane : cells_[2];
  const Range written = Range::packed({{0, 0, 0}, {width, static_cast<int>(height), 1}});
  for_each_cell(B{}, "transpose", written,
                [=] SEPTA_HD(Cell cell) { to[cell] = from[cell.i * height + cell.j]; });
}

template <class B, class Real>
void SeparableSolver<B, Real>::solve_modes(double shift, Real* modes) const {
  if constexpr (B::is_gpu && std::is_same_v<Real, float>) {
    if (single_lines_ && shift == 0) return single_lines_->solve(normalisation_, modes);
  }
  const double* eigenvalues = eigenvalues_.data();
  const double* below = line_rows_.data();
  const double* above = below + cells_[2];
  const double scale = normalisation_;
  const double pin = pin_;
  const Range lines =
      Range::packed({{0, 0, 0}, {static_cast<int>(eigenvalues_.size()), cells_[2], 1}});
  Subdomain across_slabs;
  across_slabs.communicator = slab_.communicator;
  across_slabs.periodic[1] = periodic_lines_;
  across_slabs.parts[1] = slab_.parts[order_[2]];
  across_slabs.part[1] = slab_.part[order_[2]];
  across_slabs.rank_stride[1] = 1;
  solve_whole_lines<1, RowSource::tables>(
      B{}, "solve_modes", across_slabs, lines,
      [=] SEPTA_HD(Cell cell) {
        const double own = eigenvalues[cell.i] + shift;
        const double tie = cell.j == 0 ? pin : 0;
        const double extra = own == 0 ? tie : own;
        return TridiagonalRow{-below[cell.j], extra + below[cell.j] + above[cell.j], -above[cell.j],
                              scale * modes[cell]};
      },
      [=] SEPTA_HD(Cell cell, double x) { modes[cell] = x; });
}

template <class B>
SeparableInverse<B>::SeparableInverse(const Subdomain& domain,
                                      const std::array<AxisOperator, 3>& axes, double thickness)
    : domain_(domain), solver_(domain, axes) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto first = axes[axis].widths.begin() + domain.first[axis];
    std::vector<double> inverse(first, first + domain.cells(axis));
    for (double& width : inverse) width = 1 / (axis == 2 ? width * thickness : width);
    inverse_widths_[axis] = Buffer<B>(inverse);
  }
}

namespace {

struct PackedValues {
  Range layout;
  const double* values;

  SEPTA_HD double operator()(Cell cell) const {
    return values[layout.cell(cell.i, cell.j, cell.k)];
  }
};

}  // namespace

template <class B>
void SeparableInverse<B>::apply(double* r, double* z, double* dot) {
  const Range layout = solver_.layout();
  double* values = solver_.values();
  const double* along_x = inverse_widths_[0].data();
  const double* along_y = inverse_widths_[1].data();
  const double* along_z = inverse_widths_[2].data();
  for_each_cell(B{}, "per_volume", domain_, [=] SEPTA_HD(Cell cell) {
    values[layout.cell(cell.i, cell.j, cell.k)] =
        r[cell] * (along_x[cell.i] * along_y[cell.j] * along_z[cell.k]);
  });
  solver_.solve(shift_);
  store_product(B{}, domain_, PackedValues{layout, values}, z, r, dot);
}

template class SeparableSolver<CompiledBackend>;
template class SeparableSolver<CompiledBackend, float>;
template class SeparableInverse<CompiledBackend>;

}  // namespace septa
