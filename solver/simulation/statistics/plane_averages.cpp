#include "solver/simulation/statistics/plane_averages.hpp"

#include "kernels/launch.hpp"

namespace septa {
namespace {

/// The weight, three means, and the products (0,0), (1,1), (2,2), (0,1), (0,2), (1,2).
constexpr int moments = 10;
constexpr std::array<std::array<int, 2>, 6> products{
    {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};

/// Each step sums a plane along one axis: in 3-D a slow one, which keeps neighbouring threads on
/// neighbouring cells. The axis that is left is summed after it.
struct SumOrder {
  int first;

  SumOrder(int normal, int dimensions)
      : first(dimensions == 2 ? 1 - normal : (normal == 2 ? 1 : 2)) {}
};

/// A line is summed in a few stretches, to give a GPU enough threads.
constexpr int stretches = 4;

Range lines_of(const Subdomain& domain, SumOrder order) {
  return Range::packed(domain.box.with(order.first, 0, stretches));
}

template <class B>
void sum_lines(B backend, const Geometry& geometry, SumOrder order,
               std::array<CentredField, 3> fields, double* line_sums) {
  const Range lines = lines_of(geometry.domain, order);
  const Index count = lines.box.size();
  for_each_cell(backend, "sum_lines", lines, [=] SEPTA_HD(Cell line) {
    const Subdomain& domain = geometry.domain;
    const int length = domain.cells(order.first);
    const int stretch = line.along(order.first);
    const Cell start = domain.shifted(domain.cell(line.ijk()), order.first, -stretch);
    std::array<double, moments> sums{};
    for (int n = length * stretch / stretches; n < length * (stretch + 1) / stretches; ++n) {
      const Cell cell = domain.shifted(start, order.first, n);
      const double weight = geometry.is_unmasked(cell) ? geometry.volume(cell) : 0;
      const double a = fields[0](cell);
      const double b = fields[1](cell);
      const double c = fields[2](cell);
      const std::array<double, moments> terms{1, a, b, c, a * a, b * b, c * c, a * b, a * c, b * c};
      SEPTA_UNROLL
      for (int m = 0; m < moments; ++m) sums[m] += weight * terms[m];
    }
    SEPTA_UNROLL
    for (int m = 0; m < moments; ++m) line_sums[m * count + line] = sums[m];
  });
}

/// Stores each moment's sums among those for all the planes of the grid.
template <class B>
void sum_planes(B backend, const Subdomain& domain, int normal, SumOrder order,
                const double* line_sums, double* plane_sums) {
  const Range lines = lines_of(domain, order);
  const int across = 3 - normal - order.first;
  const int count = domain.cells(across);
  const int planes = domain.global_cells[normal];
  const int first_plane = domain.first[normal];
  const Range sums = Range::packed({{0, 0, 0}, {domain.cells(normal), moments, 1}});
  for_each_cell(backend, "sum_planes", sums, [=] SEPTA_HD(Cell entry) {
    const double* own = line_sums + entry.j * lines.box.size() + entry.i * lines.step(normal);
    double sum = 0;
    for (int line = 0; line < count; ++line)
      for (int n = 0; n < stretches; ++n)
        sum += own[line * lines.step(across) + n * lines.step(order.first)];
    plane_sums[entry.j * planes + first_plane + entry.i] = sum;
  });
}

}  // namespace

template <class B>
PlaneAverages<B>::PlaneAverages(const Mesh<B>& mesh, Profile profile,
                                std::vector<std::string> names, SolutionSource solution)
    : SummedAverage(profile.start),
      mesh_(mesh),
      profile_(std::move(profile)),
      names_(std::move(names)),
      solution_(std::move(solution)) {
  const auto number = [&](const std::string& name) {
    const auto found = std::ranges::find(names_, name);
    return found == names_.end() ? -1 : static_cast<int>(found - names_.begin());
  };
  const Triple velocity{number("u"), number("v"), number("w")};
  if (velocity[0] >= 0) passes_.push_back(velocity);
  // Each other field goes with the velocities along and across the planes, for its fluxes.
  const int along_planes = profile_.axis == 0 ? 1 : 0;
  for (int field = 0; field < static_cast<int>(names_.size()); ++field)
    if (velocity_axis(names_[field]) < 0)
      passes_.push_back({velocity[along_planes], velocity[profile_.axis], field});
  const SumOrder order(profile_.axis, mesh_.dimensions());
  line_sums_.ensure(moments * lines_of(mesh.domain(), order).box.size());
  plane_sums_.ensure(moments * mesh.domain().global_cells[profile_.axis]);
  integrals_.resize(passes_.size() * plane_sums_.size());
}

template <class B>
std::vector<double> PlaneAverages<B>::measure() {
  const std::vector<CentredField> fields = solution_();
  const SumOrder order(profile_.axis, mesh_.dimensions());
  const Subdomain& domain = mesh_.domain();
  std::vector<double> sums(integrals_.size());
  for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
    const auto field = [&](int n) { return fields[std::max(passes_[pass][n], 0)]; };
    sum_lines(B{}, mesh_.geometry(), order, {field(0), field(1), field(2)}, line_sums_.data());
    sum_planes(B{}, domain, profile_.axis, order, line_sums_.data(), plane_sums_.data());
    B::download(&sums[pass * plane_sums_.size()], plane_sums_.data(), plane_sums_.bytes());
  }
  domain.communicator->combine(sums, static_cast<int>(sums.size()));
  return sums;
}

template <class B>
Table PlaneAverages<B>::table() {
  const std::vector<double> sums = integrals();
  const int axis = profile_.axis;
  const int planes = mesh_.domain().global_cells[axis];

  Table table{{axis_names[axis], {}}};
  for (int n = 0; n < planes; ++n) table[0].second.push_back(mesh_.grid().axes[axis].centre(n));
  for (const std::string& name : names_) table.emplace_back(name, std::vector<double>{});

  for (std::size_t number = 0; number < passes_.size(); ++number) {
    const Triple& pass = passes_[number];
    std::array<std::vector<double>, moments> mean;
    for (int m = 0; m < moments; ++m) {
      const auto first = sums.begin() + static_cast<Index>(number * moments + m) * planes;
      mean[m].assign(first, first + planes);
      for (int n = 0; n < planes && m > 0; ++n) mean[m][n] /= mean[0][n];
    }
    for (int n = 0; n < 3; ++n)
      if (pass[n] >= 0) table[1 + pass[n]].second = mean[1 + n];
    for (std::size_t product = 0; product < products.size(); ++product) {
      const auto [a, b] = products[product];
      if (pass[a] < 0 || pass[b] < 0) continue;
      const std::string name = names_[pass[a]] + names_[pass[b]];
      const bool repeats_velocity = number > 0 && b < 2;
      if (repeats_velocity) continue;
      std::vector<double> covariance = mean[4 + product];
      for (int n = 0; n < planes; ++n) covariance[n] -= mean[1 + a][n] * mean[1 + b][n];
      table.emplace_back(name, covariance);
    }
  }
  return table;
}

template <class B>
void PlaneAverages<B>::archive(const ArchiveGroup& state) {
  int axis = profile_.axis;
  state.keep("axis", axis);
  if (axis != profile_.axis || !keep_times(state)) return;
  for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
    const bool is_velocity = pass == 0 && passes_[0][0] >= 0;
    state["sums"].keep(
        is_velocity ? "velocity" : names_[passes_[pass][2]],
        std::span(integrals_).subspan(pass * plane_sums_.size(), plane_sums_.size()));
  }
  keep_samples(state);
  // Version 1 left the last half step of the trapezoidal rule to be added.
  double owed = 0;
  if (state.is_loading()) state.keep("owed", owed);
  if (owed == 0) return;
  const std::vector<double> last = measure();
  for (std::size_t n = 0; n < integrals_.size(); ++n) integrals_[n] += owed * last[n];
}

template class PlaneAverages<CompiledBackend>;

}  // namespace septa
