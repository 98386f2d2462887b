#include "solver/simulation/statistics/fourier_series.hpp"

#include "kernels/launch.hpp"
#include "kernels/split.hpp"

namespace septa {
namespace {

/// The axis of some lines, then the others.
Int3 axes_from(int axis) { return {axis, axis == 0 ? 1 : 0, axis == 2 ? 1 : 2}; }

Int3 counts_from(const Layout& layout, int axis) {
  const Int3 order = axes_from(axis);
  return {layout.cells(order[0]), layout.cells(order[1]), layout.cells(order[2])};
}

/// Slabs across the longer of the other axes. With too few planes, some ranks get none.
Subdomain with_whole_lines(const Subdomain& domain, int axis) {
  const Int3 order = axes_from(axis);
  Split split{domain.global_cells};
  const int across = order[split.cells[order[1]] > split.cells[order[2]] ? 1 : 2];
  split.parts[across] =
      std::clamp(split.cells[across] / thinnest_part, 1, domain.communicator->size());
  Subdomain slab = split.subdomain(*domain.communicator, domain.dimensions);
  if (domain.communicator->rank() >= split.ranks()) slab.box.end[across] = 0;
  return slab;
}

template <class B>
void pack_lines(B backend, const Layout& layout, int axis, const double* field, double* packed) {
  const Int3 order = axes_from(axis);
  const std::array<Index, 3> steps{layout.step(order[0]), layout.step(order[1]),
                                   layout.step(order[2])};
  const double* first = field + layout.origin;
  for_each_cell(backend, "pack_lines", Range::packed({{0, 0, 0}, counts_from(layout, axis)}),
                [=] SEPTA_HD(Cell entry) {
                  packed[entry] =
                      first[entry.i * steps[0] + entry.j * steps[1] + entry.k * steps[2]];
                });
}

/// Leaves out the imaginary parts of the mean and of the shortest wave, which are 0.
template <class B>
void unpack_modes(B backend, const Layout& layout, int axis, const double* modes, double* field) {
  const Int3 order = axes_from(axis);
  const int length = layout.cells(axis);
  const Index rows = layout.cells(order[1]);
  const Index row = 2 * Index{length / 2 + 1};
  const double single = std::sqrt(1.0 / length);
  const double paired = std::sqrt(2.0 / length);
  for_each_cell(backend, "unpack_modes", layout, [=] SEPTA_HD(Cell cell) {
    const int place = cell.along(axis);
    const double* own = modes + row * (cell.along(order[1]) + rows * cell.along(order[2]));
    const bool is_single = place == 0 || 2 * FourierSeries<B>::periods_at(place) == length;
    field[cell] = (is_single ? single : paired) * own[place == 0 ? 0 : place + 1];
  });
}

}  // namespace

template <class B>
FourierSeries<B>::FourierSeries(const Subdomain& domain, std::array<bool, 3> axes)
    : values_(domain.size) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!axes[axis]) continue;
    Lines& lines = lines_[axis];
    lines.layout = domain.is_split(axis) ? with_whole_lines(domain, axis) : domain;
    if (domain.is_split(axis)) {
      lines.gathering.emplace(domain, lines.layout);
      gathered_.ensure(lines.layout.size);
    }
    if (lines.layout.box.empty()) continue;
    const Int3 counts = counts_from(lines.layout, axis);
    lines.transform = make_fourier_transform<double>(B{}, counts, false);
    packed_.ensure(lines.layout.box.size());
    modes_.ensure(Index{counts[0] + 2} * counts[1] * counts[2]);
  }
}

template <class B>
void FourierSeries<B>::transform(int axis) {
  const Lines& lines = lines_[axis];
  double* field = lines.gathering ? gathered_.data() : values_.data();
  if (lines.gathering) lines.gathering->forward(B{}, values_.data(), field);
  if (lines.transform) {
    pack_lines(B{}, lines.layout, axis, field, packed_.data());
    lines.transform->forward(packed_.data(), modes_.data());
    unpack_modes(B{}, lines.layout, axis, modes_.data(), field);
  }
  if (lines.gathering) lines.gathering->backward(B{}, field, values_.data());
}

template class FourierSeries<CompiledBackend>;

}  // namespace septa
