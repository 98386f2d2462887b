#include "kernels/split.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "kernels/error.hpp"

namespace septa {
namespace {

Int3 part_of(int rank, Int3 parts) {
  return {rank % parts[0], rank / parts[0] % parts[1], rank / (parts[0] * parts[1])};
}

/// The cells of the largest part, and what its sides cost in the same unit.
double cost_of(const Split& split) {
  Point extent{};
  for (int axis = 0; axis < 3; ++axis)
    extent[axis] = std::ceil(static_cast<double>(split.cells[axis]) / split.parts[axis]);
  // A side across x is gathered a value at a time. Slower axes win ties.
  constexpr Point cost_of_side{32, 4.01, 4};
  // Slabs spare the direct solver its transposes, so they win until about 16 planes thick.
  constexpr double cost_of_axis = 0.4;
  double per_cell = 1;
  for (int axis = 0; axis < 3; ++axis)
    if (split.parts[axis] > 1) per_cell += cost_of_axis + 2 * cost_of_side[axis] / extent[axis];
  return per_cell * extent[0] * extent[1] * extent[2];
}

}  // namespace

std::vector<int> Split::cuts(int axis) const {
  const Index length = cells[axis];
  const Index count = parts[axis];
  const Index even = (length + count - 1) / count;
  std::vector<int> found(count + 1, cells[axis]);
  for (auto unit = static_cast<Index>(std::bit_floor(static_cast<unsigned>(even)));; unit /= 2) {
    for (Index n = 0; n < count; ++n)
      found[n] = static_cast<int>((2 * n * length + count * unit) / (2 * count * unit) * unit);
    bool fits = true;
    for (Index n = 0; n < count; ++n) {
      const int width = found[n + 1] - found[n];
      fits = fits && width >= thinnest_part && width <= (1 + slack) * static_cast<double>(even);
    }
    if (fits || unit == 1) return found;
  }
}

Box Split::box_of(int rank) const {
  const Int3 part = part_of(rank, parts);
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<int> along = cuts(axis);
    box = box.with(axis, along[part[axis]], along[part[axis] + 1]);
  }
  return box;
}

Subdomain Split::subdomain(const Communicator& communicator, int dimensions,
                           std::array<bool, 3> periodic, int halo_width) const {
  const int rank = std::min(communicator.rank(), ranks() - 1);
  const Box box = box_of(rank);
  Subdomain domain({box.extent(0), box.extent(1), box.extent(2)}, dimensions, periodic, halo_width);
  domain.first = box.begin;
  domain.global_cells = cells;
  domain.parts = parts;
  domain.part = part_of(rank, parts);
  domain.rank_stride = {1, parts[0], parts[0] * parts[1]};
  domain.communicator = &communicator;
  return domain;
}

std::optional<Split> choose_split(Int3 cells, int ranks, int thinnest, int whole_axis) {
  std::optional<Split> best;
  for (int x = 1; x <= ranks; ++x)
    for (int y = 1; ranks % x == 0 && y <= ranks / x; ++y) {
      const Split split{cells, {x, y, ranks / x / y}};
      bool fits = split.ranks() == ranks;
      for (int axis = 0; axis < 3; ++axis)
        fits = fits && (split.parts[axis] == 1 ||
                        (axis != whole_axis && cells[axis] / split.parts[axis] >= thinnest));
      if (fits && (!best || cost_of(split) < cost_of(*best))) best = split;
    }
  return best;
}

Split require_split(Int3 cells, int ranks, int whole_axis) {
  if (const auto split = choose_split(cells, ranks, thinnest_part, whole_axis)) return *split;
  int fewer = ranks - 1;
  while (!choose_split(cells, fewer, thinnest_part, whole_axis)) --fewer;
  std::string shape = std::to_string(cells[0]);
  for (int axis = 1; axis <= (cells[2] > 1 ? 2 : (cells[1] > 1 ? 1 : 0)); ++axis)
    shape += " x " + std::to_string(cells[axis]);
  throw InputError(fmt::format(
      "a grid of {} cells cannot be shared among {} ranks: each needs a box that is at least {} "
      "cells thick along every axis that is cut. Use {} rank{}, or more cells.",
      shape, ranks, thinnest_part, fewer, fewer == 1 ? "" : "s"));
}

}  // namespace septa
