#include "grid/surface_mesh.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace septa {
namespace {

bool repeats_a_vertex(const Int3& at) { return at[0] == at[1] || at[1] == at[2] || at[2] == at[0]; }

/// Numbers points as they first appear, by hashing with linear probing.
class VertexNumbers {
 public:
  using Key = std::array<std::uint32_t, 3>;

  explicit VertexNumbers(std::size_t expected) : slots_(std::bit_ceil(2 * expected + 2), -1) {
    keys_.reserve(expected);
  }

  const std::vector<Key>& keys() const { return keys_; }
  static Key key_of(const float* point) {
    const auto bits = [](float x) { return std::bit_cast<std::uint32_t>(x + 0.0F); };  // −0 is 0
    return {bits(point[0]), bits(point[1]), bits(point[2])};
  }
  void prefetch(const Key& key) const { __builtin_prefetch(&slots_[home_of(key)]); }

  int number_of(const Key& key) {
    if (3 * keys_.size() > 2 * slots_.size()) {
      slots_.assign(2 * slots_.size(), -1);
      for (int n = 0; n < std::ssize(keys_); ++n) slot_of(keys_[n]) = n;
    }
    int& slot = slot_of(key);
    if (slot < 0) {
      slot = static_cast<int>(keys_.size());
      keys_.push_back(key);
    }
    return slot;
  }

 private:
  std::size_t home_of(const Key& key) const {
    std::uint64_t hash = 0;
    for (const std::uint32_t word : key) hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15U, 32);
    return hash & (slots_.size() - 1);
  }
  int& slot_of(const Key& key) {
    const auto holds_key = [&](const Key& other) {
      return other[0] == key[0] && other[1] == key[1] && other[2] == key[2];
    };
    std::size_t at = home_of(key);
    while (slots_[at] >= 0 && !holds_key(keys_[slots_[at]])) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  std::vector<int> slots_;
  std::vector<Key> keys_;
};

/// One triangle's use of an edge, filed under the edge's lower vertex.
struct EdgeUse {
  int upper;
  unsigned triangle : 31;
  unsigned rises : 1;  ///< the triangle runs from the lower vertex to the upper
};

/// Calls visit(lower vertex, uses) for each edge.
template <class Visit>
void for_each_edge(const TriangleMesh& mesh, Visit visit) {
  std::vector<int> ends(mesh.vertices.size());
  for (const Int3& at : mesh.triangles)
    for (int n = 0; n < 3; ++n) ++ends[std::min(at[n], at[(n + 1) % 3])];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0);
  std::vector<EdgeUse> uses(3 * mesh.triangles.size());
  for (unsigned number = 0; number < mesh.triangles.size(); ++number)
    for (int n = 0; n < 3; ++n) {
      const int from = mesh.triangles[number][n];
      const int to = mesh.triangles[number][(n + 1) % 3];
      uses[ends[std::min(from, to)]++] = {std::max(from, to), number, from < to ? 1U : 0U};
    }
  auto first = uses.begin();
  for (int vertex = 0; vertex < std::ssize(ends); ++vertex) {
    const auto end = uses.begin() + ends[vertex];
    std::ranges::sort(first, end, {}, &EdgeUse::upper);
    while (first != end) {
      const auto last =
          std::find_if(first, end, [&](EdgeUse use) { return use.upper != first->upper; });
      visit(vertex, std::span<const EdgeUse>(first, last));
      first = last;
    }
  }
}

/// Disjoint sets of triangles, each of which knows whether it faces as its set's root does.
class OrientedSets {
 public:
  struct Link {
    int to;
    bool flips;
  };

  explicit OrientedSets(std::size_t count) : links_(count) {
    for (int n = 0; n < std::ssize(links_); ++n) links_[n] = {n, false};
  }

  Link root_of(int member) {
    bool flips = false;
    while (links_[member].to != member) {
      Link& link = links_[member];
      link = {links_[link.to].to, link.flips != links_[link.to].flips};  // path halving
      flips = flips != link.flips;
      member = link.to;
    }
    return {member, flips};
  }

  /// False if they were joined before, the other way round. A set's root is its lowest member.
  bool join(int one, int other, bool flips) {
    const Link a = root_of(one);
    const Link b = root_of(other);
    flips = flips != (a.flips != b.flips);
    if (a.to == b.to) return !flips;
    links_[std::max(a.to, b.to)] = {std::min(a.to, b.to), flips};
    return true;
  }

 private:
  std::vector<Link> links_;
};

struct Connections {
  OrientedSets sets;
  bool are_oriented = true;
  std::vector<int> open_ends{};  ///< two for each open edge
};

Connections connect_triangles(const TriangleMesh& mesh) {
  Connections found{OrientedSets(mesh.triangles.size())};
  std::vector<std::vector<EdgeUse>> junctions;
  for_each_edge(mesh, [&](int lower, std::span<const EdgeUse> uses) {
    if (uses.size() % 2 != 0)
      found.open_ends.insert(found.open_ends.end(), {lower, uses[0].upper});
    else if (uses.size() > 2)
      junctions.emplace_back(uses.begin(), uses.end());
    else if (!found.sets.join(uses[0].triangle, uses[1].triangle, uses[0].rises == uses[1].rises))
      found.are_oriented = false;
  });
  // Where bodies touch, nothing says which triangles pair up, so they keep the way that they face.
  for (const std::vector<EdgeUse>& uses : junctions) {
    int balance = 0;
    for (const EdgeUse use : uses) {
      found.sets.join(uses[0].triangle, use.triangle, false);
      balance += (use.rises != 0) == found.sets.root_of(use.triangle).flips ? 1 : -1;
    }
    if (balance != 0) found.are_oriented = false;
  }
  return found;
}

/// Merges those of `loose` that differ by rounding alone, as sin 2π does from 0.
void close_cracks(TriangleMesh& mesh, std::vector<int> loose) {
  const Bounds bounds = mesh.bounds();
  double tolerance = 0;
  for (int axis = 0; axis < 3; ++axis)
    tolerance = std::max({tolerance, 1e-6 * (bounds.high[axis] - bounds.low[axis]),
                          2e-7 * bounds.high[axis], -2e-7 * bounds.low[axis]});
  // Sweeps along a unit vector that is oblique to the planes in which seams tend to lie.
  const auto sweep = [&](int vertex) {
    return std::pair(triangle::dot(mesh.vertices[vertex], {0.48, 0.6, 0.64}), vertex);
  };
  std::ranges::sort(loose, {}, sweep);
  loose.erase(std::unique(loose.begin(), loose.end()), loose.end());
  std::vector<int> merged(mesh.vertices.size());
  std::iota(merged.begin(), merged.end(), 0);
  for (auto kept = loose.begin(); kept != loose.end(); ++kept) {
    if (merged[*kept] != *kept) continue;
    const double last = sweep(*kept).first + tolerance;
    for (auto near = kept + 1; near != loose.end() && sweep(*near).first <= last; ++near) {
      const Point gap = triangle::difference(mesh.vertices[*near], mesh.vertices[*kept]);
      if (triangle::dot(gap, gap) <= tolerance * tolerance) merged[*near] = *kept;
    }
  }
  for (Int3& at : mesh.triangles) at = {merged[at[0]], merged[at[1]], merged[at[2]]};
  std::erase_if(mesh.triangles, repeats_a_vertex);
}

}  // namespace

std::optional<TriangleMesh> TriangleMesh::welded(std::span<const float> coordinates) {
  constexpr std::size_t lookahead = 3 * 24;
  VertexNumbers numbers(coordinates.size() / 18 + 2);  // Euler: half as many vertices as triangles
  TriangleMesh mesh;
  mesh.triangles.reserve(coordinates.size() / 9);
  for (std::size_t next = 0; next < coordinates.size();) {
    Int3 at{};
    for (int& vertex : at) {
      if (next + lookahead < coordinates.size())
        numbers.prefetch(VertexNumbers::key_of(&coordinates[next + lookahead]));
      vertex = numbers.number_of(VertexNumbers::key_of(&coordinates[next]));
      next += 3;
    }
    if (!repeats_a_vertex(at)) mesh.triangles.push_back(at);
  }
  mesh.vertices.reserve(numbers.keys().size());
  for (const VertexNumbers::Key& key : numbers.keys()) {
    const auto [x, y, z] = std::bit_cast<std::array<float, 3>>(key);
    if (!std::isfinite(double{x} + y + z)) return std::nullopt;
    mesh.vertices.push_back({x, y, z});
  }
  return mesh;
}

Bounds TriangleMesh::bounds() const {
  Bounds box;
  for (const Int3& at : triangles)
    for (const int vertex : at) box.include(vertices[vertex]);
  return box;
}

bool TriangleMesh::is_cut_at(int axis, double level) const {
  const auto is_above = [&](int vertex) { return vertices[vertex][axis] > level; };
  return std::ranges::any_of(
      triangles, [&](const Int3& at) { return std::ranges::count_if(at, is_above) % 3 != 0; });
}

void TriangleMesh::transform(const Point& from, const std::array<Point, 3>& matrix,
                             const Point& to) {
  for (Point& vertex : vertices) {
    const Point arm = triangle::difference(vertex, from);
    for (int axis = 0; axis < 3; ++axis) vertex[axis] = to[axis] + triangle::dot(matrix[axis], arm);
  }
}

Shells close_shells(TriangleMesh& mesh) {
  Connections found = connect_triangles(mesh);
  if (!found.open_ends.empty()) {
    close_cracks(mesh, found.open_ends);
    found = connect_triangles(mesh);
  }
  Shells shells;
  if (!found.open_ends.empty()) {
    shells.open_edge = {{mesh.vertices[found.open_ends[0]], mesh.vertices[found.open_ends[1]]}};
    return shells;
  }
  shells.are_oriented = found.are_oriented;
  shells.of_triangle.resize(mesh.triangles.size());
  for (int number = 0; number < std::ssize(mesh.triangles); ++number) {
    const auto [root, flips] = found.sets.root_of(number);
    shells.of_triangle[number] =
        root == number ? static_cast<int>(shells.list.size()) : shells.of_triangle[root];
    if (root == number) shells.list.emplace_back();
    Shell& shell = shells.list[shells.of_triangle[number]];
    Int3& at = mesh.triangles[number];
    if (flips) std::swap(at[1], at[2]);
    shell.was_mixed = shell.was_mixed || flips;
    const auto arm = [&, apex = mesh.triangles[root][0]](int n) {
      return triangle::difference(mesh.vertices[at[n]], mesh.vertices[apex]);
    };
    shell.volume += triangle::dot(arm(0), triangle::cross(arm(1), arm(2))) / 6;
  }
  for (Shell& shell : shells.list) {
    shell.faced_inward = shell.volume < 0;
    shell.volume = std::abs(shell.volume);
  }
  for (int number = 0; number < std::ssize(mesh.triangles); ++number)
    if (shells.list[shells.of_triangle[number]].faced_inward)
      std::swap(mesh.triangles[number][1], mesh.triangles[number][2]);
  return shells;
}

}  // namespace septa
