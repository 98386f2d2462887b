#include "solver/simulation/statistics/power_spectrum.hpp"

#include <numeric>

#include "kernels/launch.hpp"

namespace septa {
namespace {

/// The threads that share a piece, taking its members in turn.
template <class B>
constexpr int lanes_of_piece = B::is_gpu ? 32 : 1;

/// A counting sort. `squares` has the squared wavenumber at each position of each axis, in shells.
template <class B>
typename PowerSpectrum<B>::Shells sort_into_shells(
    const Subdomain& domain, const Box& wanted, const std::array<std::vector<double>, 3>& squares) {
  const auto shell_at = [&](Int3 place) {
    const double square = squares[0][place[0]] + squares[1][place[1]] + squares[2][place[2]];
    return std::lround(std::sqrt(square));
  };
  const Int3 cells = domain.global_cells;
  typename PowerSpectrum<B>::Shells shells;
  shells.count = 1 + static_cast<int>(shell_at({cells[0] - 1, cells[1] - 1, cells[2] - 1}));
  const Box own = domain.own_part(wanted);
  std::vector<Index> next(shells.count + 1);
  for_each_position(own, [&](Int3 cell) { ++next[shell_at(domain.global(cell)) + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());

  std::vector<Index> first_member;
  std::vector<int> first_piece{0};
  for (int shell = 0; shell < shells.count; ++shell) {
    for (Index n = next[shell]; n < next[shell + 1]; n += Index{256} * lanes_of_piece<B>)
      first_member.push_back(n);
    first_piece.push_back(static_cast<int>(first_member.size()));
  }
  first_member.push_back(next.back());
  std::vector<std::uint32_t> members(next.back());
  for_each_position(own, [&](Int3 cell) {
    members[next[shell_at(domain.global(cell))]++] = domain.box.packed_index(cell);
  });
  shells.members = Buffer<B, std::uint32_t>(members);
  shells.first_member = Buffer<B, Index>(first_member);
  shells.first_piece = Buffer<B, int>(first_piece);
  shells.piece_sums.ensure(Index{2} * lanes_of_piece<B> * first_piece.back());
  shells.sums.ensure(Index{2} * shells.count);
  return shells;
}

template <class B>
void sum_shells(B backend, const Geometry& geometry, const double* coefficients,
                typename PowerSpectrum<B>::Shells& shells) {
  constexpr int lanes = lanes_of_piece<B>;
  const std::uint32_t* members = shells.members.data();
  const Index* first_member = shells.first_member.data();
  const int* first_piece = shells.first_piece.data();
  double* piece_sums = shells.piece_sums.data();
  double* sums = shells.sums.data();
  const auto pieces = static_cast<int>(shells.first_member.size() - 1);
  const auto sum_piece = [=] SEPTA_HD(Cell entry) {
    const auto row = static_cast<std::uint32_t>(geometry.domain.cells(0));
    const auto rows = static_cast<std::uint32_t>(geometry.domain.cells(1));
    const Index* own = first_member + entry.i / lanes;
    double squares = 0;
    double weights = 0;
    for (Index n = own[0] + entry.i % lanes; n < own[1]; n += lanes) {
      const std::uint32_t line = members[n] / row;
      const Cell cell =
          geometry.domain.cell(static_cast<int>(members[n] % row), static_cast<int>(line % rows),
                               static_cast<int>(line / rows));
      const double value = coefficients[cell];
      if (std::isnan(value)) continue;
      const double weight = geometry.flat_area(cell, 0) * geometry.width(cell, 0);
      squares += weight * value * value;
      weights += weight;
    }
    piece_sums[2 * entry.at] = squares;
    piece_sums[2 * entry.at + 1] = weights;
  };
  for_each_cell(backend, "sum_pieces", Range::flat(pieces * lanes), seldom(sum_piece));
  for_each_cell(backend, "sum_shells", Range::flat(2 * shells.count), [=] SEPTA_HD(Cell entry) {
    const int* own = first_piece + entry.i / 2;
    double sum = 0;
    for (Index n = Index{own[0]} * lanes; n < Index{own[1]} * lanes; ++n)
      sum += piece_sums[2 * n + entry.i % 2];
    sums[entry] = sum;
  });
}

}  // namespace

template <class B>
PowerSpectrum<B>::PowerSpectrum(FieldSource<B>& source, FourierSeries<B>& series, Spectrum spectrum)
    : SummedAverage(spectrum.start),
      source_(source),
      series_(series),
      spectrum_(std::move(spectrum)) {
  const Grid& grid = source.mesh().grid();
  const auto lowest = [&](int axis) { return 2 * std::acos(-1.0) / grid.axes[axis].length(); };
  for (int axis = 0; axis < 3; ++axis)
    if (spectrum_.axes[axis]) spacing_ = std::min(spacing_, lowest(axis));
  std::array<std::vector<double>, 3> squares;
  for (int axis = 0; axis < 3; ++axis) {
    const double unit = spectrum_.axes[axis] ? lowest(axis) / spacing_ : 0;
    for (int n = 0; n < grid.axes[axis].cells(); ++n)
      squares[axis].push_back(std::pow(unit * FourierSeries<B>::periods_at(n), 2));
  }
  shells_ = sort_into_shells<B>(source.mesh().domain(), spectrum_.cells, squares);
  integrals_.resize(spectrum_.fields.size() * (shells_.count + 1));
}

template <class B>
std::vector<double> PowerSpectrum<B>::measure() {
  std::vector<double> all;
  for (const std::string& name : spectrum_.fields) {
    // The mean of two faces would damp the short waves.
    const bool on_faces = velocity_axis(name) >= 0 && spectrum_.axes[velocity_axis(name)];
    source_.copy(name, {.hides = true, .on_faces = on_faces}, series_.values());
    for (int axis = 0; axis < 3; ++axis)
      if (spectrum_.axes[axis]) series_.transform(axis);
    sum_shells(B{}, source_.mesh().geometry(), series_.values(), shells_);
    const std::vector<double> sums = shells_.sums.to_host();
    double weight = 0;
    for (std::size_t n = 0; n < sums.size(); n += 2) {
      all.push_back(sums[n]);
      weight += sums[n + 1];
    }
    all.push_back(weight);
  }
  source_.mesh().ranks().sum(all);
  return all;
}

template <class B>
Table PowerSpectrum<B>::table() {
  const std::vector<double> sums = integrals();
  const int count = shells_.count;
  Table table{{"wavenumber", {}}};
  for (int n = 0; n < count; ++n) table[0].second.push_back(n * spacing_);
  std::vector<double> energy(count);
  int components = 0;
  const double* own = sums.data();
  for (const std::string& name : spectrum_.fields) {
    std::vector<double> density(count);
    // The quadrature has negative weights, which can take a power of rounding size below 0.
    for (int n = 0; n < count; ++n) density[n] = std::max(own[n], 0.0) / (own[count] * spacing_);
    own += count + 1;
    table.emplace_back(name, density);
    if (velocity_axis(name) < 0) continue;
    ++components;
    for (int n = 0; n < count; ++n) energy[n] += density[n] / 2;
  }
  if (components == source_.mesh().dimensions())
    table.emplace(table.begin() + 1, "kinetic_energy", energy);
  return table;
}

template <class B>
void PowerSpectrum<B>::archive(const ArchiveGroup& state) {
  std::string outline;
  for (int axis = 0; axis < 3; ++axis)
    outline += spectrum_.axes[axis] ? std::string(axis_names[axis]) + '\n'
                                    : std::to_string(spectrum_.cells.begin[axis]) + ':' +
                                          std::to_string(spectrum_.cells.end[axis]) + '\n';
  for (const std::string& name : spectrum_.fields) outline += name + '\n';
  std::string saved = outline;
  state.keep("outline", saved);
  if (saved != outline || !keep_times(state)) return;
  state.keep("sums", std::span(integrals_));
  keep_samples(state);
}

template class PowerSpectrum<CompiledBackend>;

}  // namespace septa
