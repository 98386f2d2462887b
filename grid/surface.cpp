// A linear bounding volume hierarchy: the triangles are sorted along Morton's curve, and each node
// splits its own where the highest bit of their codes changes.

#include "grid/surface.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace septa {
namespace {

constexpr int leaf_triangles = 4;
/// A code holds a place on the curve above a triangle's number.
constexpr unsigned bits_per_axis = 11;
constexpr unsigned number_bits = 64 - 3 * bits_per_axis;

Point centroid_of(const TriangleMesh& mesh, const Int3& at) {
  Point sum{};
  for (const int vertex : at)
    for (int axis = 0; axis < 3; ++axis) sum[axis] += mesh.vertices[vertex][axis] * (1.0 / 3);
  return sum;
}

std::vector<std::uint64_t> sorted_morton_codes(const TriangleMesh& mesh, const Bounds& bounds) {
  constexpr int levels = 1 << bits_per_axis;
  std::vector<std::uint64_t> spread(levels);  // two zeros between the bits
  for (unsigned n = 1; n < levels; ++n) spread[n] = spread[n / 2] << 3U | (n & 1U);
  const double per_length =
      levels / std::ranges::max(triangle::difference(bounds.high, bounds.low));
  std::vector<std::uint64_t> codes(mesh.triangles.size());
  for (std::size_t n = 0; n < codes.size(); ++n) {
    const Point place = triangle::difference(centroid_of(mesh, mesh.triangles[n]), bounds.low);
    codes[n] = n;
    for (unsigned axis = 0; axis < 3; ++axis)
      codes[n] |= spread[std::clamp(static_cast<int>(place[axis] * per_length), 0, levels - 1)]
                  << (number_bits + axis);
  }
  std::vector<std::uint64_t> sorted(codes.size());
  for (unsigned shift = number_bits; shift < 64; shift += bits_per_axis) {  // radix sort
    std::vector<int> next(levels);
    for (const std::uint64_t code : codes) ++next[(code >> shift) % levels];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
    for (const std::uint64_t code : codes) sorted[next[(code >> shift) % levels]++] = code;
    codes.swap(sorted);
  }
  return codes;
}

template <class T>
void put_in_order(std::vector<T>& values, const std::vector<std::uint64_t>& codes) {
  std::vector<T> ordered;
  ordered.reserve(codes.size());
  for (const std::uint64_t code : codes) ordered.push_back(values[code % (1U << number_bits)]);
  values.swap(ordered);
}

}  // namespace

Surface::Surface(TriangleMesh mesh, Shells shells)
    : mesh_(std::move(mesh)),
      view_{mesh_.vertices.data(), nullptr, nullptr, mesh_.bounds(), !shells.are_oriented} {
  const std::vector<std::uint64_t> codes = sorted_morton_codes(mesh_, bounds());
  const int count = static_cast<int>(codes.size());
  put_in_order(mesh_.triangles, codes);
  nodes_.reserve(count);
  add_nodes(codes, 0, count);
  nodes_.push_back({{}, {}, 0, count});
  view_.triangles = mesh_.triangles.data();
  view_.nodes = nodes_.data();
  if (shells.list.size() == 1 || view_.by_parity) return;
  put_in_order(shells.of_triangle, codes);
  hollow_cavities(shells);
}

void Surface::add_nodes(const std::vector<std::uint64_t>& codes, int first, int last) {
  const int own = static_cast<int>(nodes_.size());
  nodes_.push_back({{}, {}, own + 1, first});
  if (last - first <= leaf_triangles) {
    Bounds box;
    for (int n = first; n < last; ++n)
      for (const int vertex : mesh_.triangles[n]) box.include(mesh_.vertices[vertex]);
    nodes_[own].low = view_.coarse(box.low);
    nodes_[own].high = view_.coarse(box.high);
    return;
  }
  const std::uint64_t bit = std::bit_floor(codes[first] ^ codes[last - 1]);
  const auto split = std::partition_point(codes.begin() + first, codes.begin() + last,
                                          [=](std::uint64_t code) { return (code & bit) == 0; });
  const int middle = static_cast<int>(split - codes.begin());
  add_nodes(codes, first, middle);
  add_nodes(codes, middle, last);
  const SurfaceNode& left = nodes_[own + 1];
  const SurfaceNode& right = nodes_[left.after];
  nodes_[own].after = right.after;
  for (int axis = 0; axis < 3; ++axis) {
    nodes_[own].low[axis] = std::min(left.low[axis], right.low[axis]);
    nodes_[own].high[axis] = std::max(left.high[axis], right.high[axis]);
  }
}

void Surface::hollow_cavities(const Shells& shells) {
  constexpr std::size_t samples = 256;
  std::vector<std::vector<int>> members(shells.list.size());
  for (int n = 0; n < std::ssize(shells.of_triangle); ++n)
    members[shells.of_triangle[n]].push_back(n);
  std::vector<int> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int n) { return shells.list[n].volume; });

  const Shell& largest = shells.list[order.front()];
  std::vector<int> counts(members.size());  // 1 for the shells that are settled
  const auto is_buried = [&](const Point& point) {
    return view_.winding_number(point, [&](int n) { return counts[shells.of_triangle[n]]; }) > 0;
  };
  for (const int number : order) {
    const Shell& shell = shells.list[number];
    const std::vector<int>& own = members[number];
    bool is_cavity =
        shell.faced_inward != largest.faced_inward || shell.was_mixed || largest.was_mixed;
    for (std::size_t n = 0; is_cavity && n < own.size(); n += own.size() / samples + 1)
      is_cavity = is_buried(centroid_of(mesh_, mesh_.triangles[own[n]]));
    if (is_cavity)
      for (const int n : own) std::swap(mesh_.triangles[n][1], mesh_.triangles[n][2]);
    counts[number] = 1;
  }
}

bool Surface::contains(const Point& point) const { return view_.contains(point); }

Interval Surface::over(const std::array<Interval, 3>& box) const { return view_(box); }

}  // namespace septa
