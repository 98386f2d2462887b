#include "grid/conductors.hpp"

#include "grid/open_share.hpp"

namespace septa {
namespace {

/// Where the line from a cell's centre to a neighbour's leaves the cell's material.
struct Border {
  double reach = 0;  ///< in half cells; 0 if the neighbour is alike
  Point normal{};
};

Border find_border(const CutView& whole, const Geometry& geometry, Cell cell, int side) {
  const int axis = axis_of(side);
  const Cell next = geometry.neighbour(cell, side);
  const int own = geometry.filling[cell];
  const int other = geometry.filling[next];
  if (!geometry.is_active(next) || own == other) return {};
  // The wall is that of the solid which comes first.
  const bool is_within = other == no_solid || (own != no_solid && own < other);
  const int place = whole.shapes.place_of(is_within ? own : other);
  if (place < 0 || geometry.is_hidden(cell) || geometry.is_hidden(next))
    return {1, along_axis(axis, 1)};
  const ShapesView shape = whole.shapes.part(place, place + 1);
  const Point from = geometry.centre(is_within ? next : cell);
  const Point ray = difference(geometry.centre(is_within ? cell : next), from);
  const double share = std::clamp(shape.bisect(from, ray, 0, 1).share, 1e-4, 1 - 1e-4);
  const double width = geometry.width(cell, axis);
  return {(is_within ? 1 - share : share) * norm(ray) / (width / 2),
          shape.normal_at(moved(from, ray, share), ray, width)};
}

/// Those that share a face if there are any, and else all.
std::vector<Cell> neighbours_of(const Geometry& geometry, Cell cell, int material) {
  std::array<std::vector<Cell>, 2> found;
  for_each_neighbour(geometry.domain, cell, [&](Cell next, Int3 by) {
    if (geometry.is_shown(next) && geometry.filling[next] == material)
      found[std::abs(by[0]) + std::abs(by[1]) + std::abs(by[2]) > 1 ? 1 : 0].push_back(next);
  });
  return found[found[0].empty() ? 1 : 0];
}

}  // namespace

std::vector<Contact> share_with_conductors(const CutView& whole, const Box& window,
                                           const Geometry& geometry, const CutView& own,
                                           const std::vector<Solid>& solids,
                                           const std::vector<int>& conductors,
                                           std::vector<double>& weights) {
  const Subdomain& domain = geometry.domain;
  const std::vector<double> plain(weights.begin(), weights.begin() + domain.size);
  std::vector<int> materials = conductors;
  materials.push_back(no_solid);
  std::vector<double> held(2 * materials.size());  // in all, and with no cell to go to
  for_each_position(
      widened(window, 0, widened(domain.box, 1, domain.with_halo())), [&](Int3 place) {
        const Cell cell = domain.cell(place);
        if (!geometry.is_active(cell)) return;
        const double thickness = plain[cell] / own.fluid(cell);
        for (std::size_t n = 0; n < materials.size(); ++n) {
          const int material = materials[n];
          const double share =
              material == no_solid ? whole.fluid(cell) : solid_share(whole, cell, material);
          const double volume = share * thickness * geometry.volume(cell);
          const double counted = domain.box.contains(place) ? volume : 0;
          held[2 * n] += counted;
          if (share == 0 || material == geometry.filling[cell]) continue;
          const std::vector<Cell> takers = neighbours_of(geometry, cell, material);
          if (takers.empty())
            held[2 * n + 1] += counted;
          else
            weights[cell] = std::max(weights[cell] - share * thickness, 1e-3 * plain[cell]);
          for (const Cell& taker : takers)
            weights[taker] += volume / static_cast<double>(takers.size()) / geometry.volume(taker);
        }
      });
  domain.communicator->sum(held);
  for (std::size_t n = 0; n < conductors.size(); ++n)
    if (held[2 * n + 1] > 0.01 * held[2 * n])
      refuse(solids[conductors[n]].inside.origin,
             "conducts, but parts of it are thinner than the cells and lie between their centres. "
             "Use finer cells there, as grid.stretch with `fine` gives.");

  std::vector<Contact> contacts;
  const int sides = 2 * domain.dimensions;
  for_each_position(widened(window, 1, domain.box), [&](Int3 place) {
    const Cell cell = domain.cell(place);
    if (!geometry.is_active(cell)) return;
    std::array<Border, 6> borders;
    for (int side = 0; side < sides; ++side)
      borders[side] = find_border(whole, geometry, cell, side);
    for (int side = 0; side < sides; ++side) {
      const int axis = axis_of(side);
      double& weight = weights[(side + 1) * domain.size + cell];
      // A thickness is wanted at the wall, and not at the face.
      if (borders[side].reach > 0 && !geometry.is_cut(cell))
        weight = std::max(plain[cell] + borders[side].reach * (weight - plain[cell]), weight / 4);
      for (int across = 0; across < domain.dimensions; ++across) {
        const auto reach = [&](bool high) {
          const Border& border = borders[side_of(across, high)];
          return border.reach > 0 && std::abs(border.normal[axis]) < 0.02 ? border.reach : 1;
        };
        if (across != axis) weight *= (reach(false) + reach(true)) / 2;
      }
      if (borders[side].reach == 0) continue;
      contacts.push_back({cell, side,
                          weight * geometry.face_area(cell, side) *
                              std::max(std::abs(borders[side].normal[axis]), 1e-3)});
      weight /= borders[side].reach;
    }
  });
  return contacts;
}

}  // namespace septa
