#include "solver/physics/stokes/viscous_levels.hpp"

#include <numbers>

#include "kernels/instantiate.hpp"

namespace septa {
namespace {

/// One axis of a level, over the whole grid.
struct LevelAxis {
  std::vector<double> faces;
  bool periodic = false;
  std::vector<int> seams{};       ///< the first cell of each rank
  std::vector<int> first_part{};  ///< of each cell, on the finer level; then that level's count

  int cells() const { return static_cast<int>(faces.size()) - 1; }
  /// Beyond the sides, cells wrap or have no width.
  double face(int n) const {
    if (!periodic) return faces[std::clamp(n, 0, cells())];
    const int wrapped = (n % cells() + cells()) % cells();
    const int periods = (n - wrapped) / cells();
    return faces[wrapped] + periods * (faces.back() - faces.front());
  }
  double centre(int n) const { return (face(n) + face(n + 1)) / 2; }
  double width(int n) const { return face(n + 1) - face(n); }
  bool has_cell(int n) const { return periodic || (n >= 0 && n < cells()); }
  bool has_face(int n) const { return periodic || (n >= 0 && n <= cells()); }
};

using LevelAxes = std::array<LevelAxis, 3>;

double cell_count(const LevelAxes& axes) {
  return 1.0 * axes[0].cells() * axes[1].cells() * axes[2].cells();
}

/// Levels take turns in direction, so that a cell that is left over finds a partner on the next.
LevelAxis paired(const LevelAxis& fine, double widest, bool backwards) {
  const int cells = fine.cells();
  std::vector<bool> is_kept(cells + 1, true);
  for (int n = 1; n < cells; ++n) {
    const int face = backwards ? cells - n : n;
    is_kept[face] = !is_kept[face - 1] || !is_kept[face + 1] ||
                    fine.face(face + 1) - fine.face(face - 1) > widest ||
                    std::ranges::count(fine.seams, face) > 0;
  }
  LevelAxis coarse{{}, fine.periodic};
  for (int face = 0; face <= cells; ++face) {
    if (!is_kept[face]) continue;
    if (std::ranges::count(fine.seams, face) > 0)
      coarse.seams.push_back(static_cast<int>(coarse.faces.size()));
    coarse.faces.push_back(fine.faces[face]);
    coarse.first_part.push_back(face);
  }
  return coarse;
}

/// Raises `widest` until the level is worth its cost.
LevelAxes coarsened(const LevelAxes& fine, double& widest, bool backwards) {
  constexpr double most_kept = 0.6;
  double narrowest = HUGE_VAL;
  for (const LevelAxis& axis : fine)
    for (int n = 0; axis.cells() > 1 && n < axis.cells(); ++n)
      narrowest = std::min(narrowest, axis.width(n));
  for (widest = std::max(2 * widest, 2.83 * narrowest);; widest *= std::numbers::sqrt2) {
    LevelAxes coarse;
    for (int axis = 0; axis < 3; ++axis) coarse[axis] = paired(fine[axis], widest, backwards);
    if (cell_count(coarse) <= most_kept * cell_count(fine) || widest > 1) return coarse;
  }
}

/// The weights of linear interpolation, from coarse position `from` to fine position `to`.
struct Interpolation {
  const LevelAxis& fine;
  const LevelAxis& coarse;
  std::array<bool, 2> slides;

  static double hat(double x, double low, double peak, double high) {
    if (x == peak) return 1;
    if (x <= low || x >= high) return 0;
    return x < peak ? (x - low) / (peak - low) : (high - x) / (high - peak);
  }
  double faces(int from, int to) const {
    if (!coarse.has_face(from) || !fine.has_face(to)) return 0;
    return hat(fine.face(to), coarse.face(from - 1), coarse.face(from), coarse.face(from + 1));
  }
  double centres(int from, int to) const {
    if (!coarse.has_cell(from) || !fine.has_cell(to)) return 0;
    const double x = fine.centre(to);
    const bool is_above = x > coarse.centre(from);
    if (!coarse.has_cell(from + (is_above ? 1 : -1)) && slides[is_above ? 1 : 0]) return 1;
    return hat(x, coarse.centre(from - 1), coarse.centre(from), coarse.centre(from + 1));
  }
  double nodes(int from, int to) const {
    const double weight = faces(from, to);
    return weight == 1 || (coarse.has_cell(from) && coarse.has_cell(from - 1)) ? weight : 0;
  }
  double edges(int from, int to) const {
    return slides[from > 0 ? 1 : 0] ? nodes(from, to) : faces(from, to);
  }
  double cells(int from, int to) const {
    return fine.has_cell(to) && fine.centre(to) > coarse.face(from) &&
                   fine.centre(to) < coarse.face(from + 1)
               ? 1
               : 0;
  }
  using Weight = double (Interpolation::*)(int, int) const;

  /// For each coarse position up to the last face. The taps count from the fine cell `origin`.
  std::vector<Taps<4>> down(Weight weight, int origin) const {
    std::vector<Taps<4>> all;
    for (int from = 0; from <= coarse.cells(); ++from) {
      const int first = coarse.first_part[from] - 1;
      Taps<4>& taps = all.emplace_back(Taps<4>{first - origin});
      for (int n = 0; n < 4; ++n) taps.weight[n] = (this->*weight)(from, first + n);
    }
    return all;
  }
  /// The reverse, where `origin` is a coarse cell.
  std::vector<Taps<2>> up(Weight weight, int origin) const {
    std::vector<Taps<2>> all;
    for (int to = 0, whole = 0; to <= fine.cells(); ++to) {
      if (whole < coarse.cells() && coarse.first_part[whole + 1] == to) ++whole;
      const int first = (this->*weight)(whole + 1, to) > 0 ? whole : whole - 1;
      all.push_back({first - origin, {(this->*weight)(first, to), (this->*weight)(first + 1, to)}});
    }
    return all;
  }
};

template <class T, class B>
T* new_array(ViscousLevel<B>& level, Index count) {
  return reinterpret_cast<T*>(level.memory.emplace_back(count * Index{sizeof(T)}).data());
}

template <class T, class B>
const T* new_table(ViscousLevel<B>& level, const std::vector<T>& values) {
  T* table = new_array<T>(level, std::ssize(values));
  B::upload(table, values.data(), values.size() * sizeof(T));
  return table;
}

template <class B>
AxisGeometry tabulate(ViscousLevel<B>& level, const LevelAxis& axis, int first) {
  constexpr int margin = 2;
  std::vector<double> values;
  const int length = axis.cells() + 2 * margin;
  const auto add = [&](auto entry) {
    for (int n = -margin; n < axis.cells() + margin; ++n) values.push_back(entry(n));
  };
  const auto spacing = [&](int n) { return (axis.width(n) + axis.width(n - 1)) / 2; };
  add([&](int n) { return axis.face(n); });
  add([&](int n) { return axis.centre(n); });
  add([&](int n) { return axis.width(n); });
  add(spacing);
  add([&](int n) { return axis.has_cell(n) ? 1 / axis.width(n) : 0; });
  add([&](int n) { return axis.has_face(n) ? 1 / spacing(n) : 0; });
  const double* start = new_table(level, values) + margin + first;
  const auto table = [&](Index n) { return start + n * length; };
  return {table(0),
          table(1),
          table(2),
          table(3),
          table(4),
          table(5),
          axis.faces.back() - axis.faces.front()};
}

/// The cells of `part`, and the last faces of the sides that are marked, in the layout of `whole`.
Range with_last_faces(const Subdomain& part, const Subdomain& whole,
                      const std::array<bool, 6>& marked) {
  Box box{whole.local(part.first), whole.local(part.global(part.box.end))};
  for (int axis = 0; axis < 3; ++axis)
    if (marked[side_of(axis, true)] && part.is_boundary(side_of(axis, true))) ++box.end[axis];
  return whole.over(box);
}

template <class B>
void lay_out(ViscousLevel<B>& level, const LevelAxes& axes, const Subdomain& part,
             const Subdomain& domain, const SideKinds& sides, bool has_drag) {
  constexpr std::array all{true, true, true, true, true, true};
  level.geometry.domain = domain;
  level.nodes = with_last_faces(domain, domain, sides.is_open);
  level.places = with_last_faces(domain, domain, all);
  level.own_nodes = with_last_faces(part, domain, sides.is_open);
  level.own_places = with_last_faces(part, domain, all);
  const auto new_field = [&] { return new_array<float>(level, padded_size(domain, 1)); };
  for (int a = 0; a < 3; ++a) {
    level.geometry.axes[a] = tabulate(level, axes[a], domain.first[a]);
    if (a == 2 || domain.dimensions == 3) level.edges[a] = new_field();
    if (a >= domain.dimensions) continue;
    level.normal[a] = a > 0 && axes[a].first_part.empty() ? level.normal[0] : new_field();
    level.relaxation[a] = new_field();
    if (has_drag) level.drag[a] = new_field();
  }
}

/// The coarse cells that a rank's fine cells make.
Subdomain coarse_part(Subdomain part, const LevelAxes& coarse) {
  Int3 cells{};
  for (int a = 0; a < 3; ++a) {
    const auto whole = [&](int fine) {
      return static_cast<int>(std::ranges::lower_bound(coarse[a].first_part, fine) -
                              coarse[a].first_part.begin());
    };
    cells[a] = whole(part.first[a] + part.cells(a)) - whole(part.first[a]);
    part.first[a] = whole(part.first[a]);
    part.global_cells[a] = coarse[a].cells();
  }
  static_cast<Layout&>(part) = Layout(cells, part.dimensions, 1);
  return part;
}

}  // namespace

template <class B>
ViscousLevels<B> lay_out_levels(const Mesh<B>& mesh, double length, const SideKinds& sides,
                                bool has_drag) {
  // Below this, messages take longer than every rank doing all the work.
  constexpr double few_cells = 4096;
  const std::vector<Int3> firsts = mesh.ranks().template gather<Int3>({mesh.domain().first});
  LevelAxes fine{{{{0, 1}}, {{0, 1}}, {{0, 1}}}};
  for (int a = 0; a < mesh.dimensions(); ++a) {
    const GridAxis& axis = mesh.grid().axes[a];
    fine[a] = {axis.faces, axis.periodic};
    for (double& face : fine[a].faces) face = (face - axis.faces.front()) / length;
    for (const Int3 first : firsts) fine[a].seams.push_back(first[a]);
  }
  ViscousLevels<B> levels;
  lay_out(levels.emplace_back(), fine, mesh.domain(), mesh.domain(), sides, has_drag);
  for (double widest = 0; std::ranges::max(levels.back().domain().global_cells) > 2;) {
    LevelAxes coarse = coarsened(fine, widest, levels.size() % 2 == 0);
    const Subdomain& finer = levels.back().domain();
    const Subdomain part = coarse_part(finer, coarse);
    const bool gathers = cell_count(coarse) <= few_cells || widest > 1;
    ViscousLevel<B>& level = levels.emplace_back();
    lay_out(level, coarse, part,
            gathers ? Subdomain(part.global_cells, part.dimensions, part.periodic) : part, sides,
            has_drag);
    for (Buffer<B>* vector : {&level.rhs, &level.x, &level.work})
      vector->ensure(padded_size(level.domain(), part.dimensions));
    for (int a = 0; a < 3; ++a) {
      const Interpolation weights{
          fine[a], coarse[a], {sides.slides[side_of(a, false)], sides.slides[side_of(a, true)]}};
      const auto up = [&](Interpolation::Weight kind) {
        return new_table(level, weights.up(kind, level.domain().first[a])) + finer.first[a];
      };
      const auto down = [&](Interpolation::Weight kind) {
        return new_table(level, weights.down(kind, finer.first[a])) + level.domain().first[a];
      };
      level.transfer[a] = {up(&Interpolation::faces),   up(&Interpolation::centres),
                           down(&Interpolation::faces), down(&Interpolation::centres),
                           down(&Interpolation::nodes), down(&Interpolation::edges),
                           down(&Interpolation::cells)};
      if (gathers) coarse[a].seams.clear();
    }
    fine = std::move(coarse);
  }
  return levels;
}

#define SEPTA_VISCOUS_LEVELS(B) \
  template ViscousLevels<B> lay_out_levels(const Mesh<B>&, double, const SideKinds&, bool);
SEPTA_FOR_EACH_BACKEND(SEPTA_VISCOUS_LEVELS)

}  // namespace septa
