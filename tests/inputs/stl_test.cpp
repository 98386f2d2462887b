#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <random>

#include "grid/formula_view.hpp"
#include "grid/program.hpp"
#include "grid/surface.hpp"
#include "tests/inputs/support.hpp"

namespace septa::testing {
namespace {

using Facets = std::vector<triangle::Corners>;

Facets operator+(Facets one, const Facets& other) {
  one.insert(one.end(), other.begin(), other.end());
  return one;
}

/// Turns every `stride`-th triangle over.
Facets inverted(Facets facets, std::size_t stride = 1) {
  for (std::size_t n = 0; n < facets.size(); n += stride) std::swap(facets[n][0], facets[n][1]);
  return facets;
}

Facets brick(Point low, Point high) {
  Facets facets;
  for (int axis = 0; axis < 3; ++axis)
    for (const bool is_high : {false, true}) {
      const auto corner = [&](bool u, bool v) {
        Point point{};
        point[axis] = (is_high ? high : low)[axis];
        point[(axis + 1) % 3] = (u ? high : low)[(axis + 1) % 3];
        point[(axis + 2) % 3] = (v ? high : low)[(axis + 2) % 3];
        return point;
      };
      const Facets side{{corner(false, false), corner(true, false), corner(true, true)},
                        {corner(false, false), corner(true, true), corner(false, true)}};
      facets = facets + (is_high ? side : inverted(side));
    }
  return facets;
}

Facets cube(double low, double high) { return brick({low, low, low}, {high, high, high}); }

/// |x| + |y| + |z| = 1, with its triangles facing both ways.
Facets octahedron() {
  Facets facets;
  for (const double x : {-1, 1})
    for (const double y : {-1, 1})
      for (const double z : {-1, 1}) facets.push_back({{{x, 0, 0}, {0, y, 0}, {0, 0, z}}});
  return facets;
}

/// As a script writes it: the seam and one pole are open by rounding.
Facets unit_sphere(int bands) {
  const auto point = [=](int i, int j) {
    const double polar = std::numbers::pi * i / bands;
    const double around = std::numbers::pi * j / bands;
    return Point{std::sin(polar) * std::cos(around), std::sin(polar) * std::sin(around),
                 std::cos(polar)};
  };
  Facets facets;
  for (int i = 0; i < bands; ++i)
    for (int j = 0; j < 2 * bands; ++j) {
      facets.push_back({point(i, j), point(i + 1, j), point(i + 1, j + 1)});
      facets.push_back({point(i, j), point(i + 1, j + 1), point(i, j + 1)});
    }
  return facets;
}

std::string binary_stl(const Facets& facets) {
  std::string bytes = fmt::format("{:80}", "solid, as some programs begin a binary file");
  const auto put = [&](auto number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  put(static_cast<std::uint32_t>(facets.size()));
  for (const triangle::Corners& corners : facets) {
    bytes.append(12, '\0');
    for (const Point& corner : corners)
      for (const double coordinate : corner) put(static_cast<float>(coordinate));
    bytes.append(2, '\0');
  }
  return bytes;
}

std::string ascii_stl(const Facets& facets, const std::string& name = "part",
                      const std::string& end = "\n") {
  std::string text = "solid " + name + end;
  for (const triangle::Corners& corners : facets) {
    text += fmt::format(" facet normal 0 0 0{0}  outer loop{0}", end);
    for (const Point& corner : corners)
      text += fmt::format("   vertex {:e}{}", fmt::join(corner, " "), end);
    text += fmt::format("  endloop{0} endfacet{0}", end);
  }
  return text + "endsolid " + name + end;
}

Overrides with_part(const std::string& path, const std::string& keys = "", int dimensions = 3) {
  return {dimensions == 3 ? "grid={cells: [2, 2, 2], origin: [-4, -4, -4], size: [8, 8, 8]}"
                          : "grid={cells: [2, 2], origin: [-4, -4], size: [8, 8]}",
          "grid.solids.part={file: " + path + keys + "}"};
}

FieldValue part_of(const std::string& bytes, const std::string& keys = "", int dimensions = 3) {
  const Scratch scratch;
  return plate(with_part(scratch.write("part.STL", bytes), keys, dimensions))
      .problem.solids.at(0)
      .inside;
}

/// Counts the points of a lattice that runs through the vertices, edges and faces of the parts
/// here. For bricks, which hold their low faces and not their high ones, that gives the exact
/// volume.
double lattice_volume(const FieldValue& part) {
  double count = 0;
  for (int i = -8; i <= 8; ++i)
    for (int j = -8; j <= 8; ++j)
      for (int k = -8; k <= 8; ++k) count += part.at({0.5 * i, 0.5 * j, 0.5 * k}, 0);
  return count / 8;
}

double volume_of(const Facets& facets) { return lattice_volume(part_of(binary_stl(facets))); }

}  // namespace

TEST_CASE("an STL file may be binary or text, however it was saved") {
  const Facets facets = brick({0, -1, 0}, {1, 1, 3});
  std::string uncounted = binary_stl(facets);
  uncounted[80] = 0;
  for (const std::string& bytes :
       {binary_stl(facets), uncounted, ascii_stl(facets), ascii_stl(facets, "", "\r\n"),
        "\xef\xbb\xbf" + ascii_stl(facets, "Кронштейн двигателя", "\r")})
    CHECK(lattice_volume(part_of(bytes)) == 6);
  CHECK(lattice_volume(part_of(ascii_stl(cube(0, 1)) + ascii_stl(cube(2, 4)))) == 9);

  const Scratch scratch;
  const std::string path = scratch.write("part.stl.gz", binary_stl(facets));
  const Case input = plate(with_part(path));
  CHECK(input.data_files.contains(path));
  CHECK(lattice_volume(parse_case(input.resolved_yaml, "again.yaml").problem.solids[0].inside) ==
        6);
}

TEST_CASE("shells give their union, less the cavities, whichever way they face") {
  CHECK(volume_of(inverted(cube(0, 2))) == 8);
  CHECK(volume_of(inverted(cube(0, 2), 3)) == 8);
  CHECK(volume_of(cube(0, 2) + cube(1, 3)) == 15);
  CHECK(volume_of(cube(0, 2) + inverted(cube(1, 3))) == 15);
  CHECK(volume_of(cube(0, 3) + cube(1, 2)) == 27);
  const Facets hollow = cube(-3, 3) + inverted(cube(-2, 2));
  CHECK(volume_of(hollow) == 216 - 64);
  CHECK(volume_of(inverted(hollow)) == 216 - 64);
  CHECK(volume_of(inverted(hollow, 2)) == 216 - 64);
  CHECK(volume_of(cube(0, 1) + hollow) == 216 - 64 + 1);
}

TEST_CASE("bodies may share a face or an edge, and triangles may be degenerate") {
  for (const Facets& other : {brick({1, 0, 0}, {2, 1, 1}), brick({1, 1, 0}, {2, 2, 1})}) {
    CHECK(volume_of(cube(0, 1) + other) == 2);
    CHECK(volume_of(inverted(cube(0, 1) + other, 5)) == 2);
  }
  CHECK(volume_of(cube(0, 1) + Facets{{{{0, 0, 0}, {0, 0, 0}, {1, 1, 1}}}, {}}) == 1);
}

TEST_CASE("rays through vertices and edges count once") {
  const FieldValue part = part_of(binary_stl(octahedron()));
  int wrong = 0;
  for (int i = -9; i <= 9; ++i)
    for (int j = -9; j <= 9; ++j)
      for (int k = -9; k <= 9; ++k)
        if (const int sum = std::abs(i) + std::abs(j) + std::abs(k); sum != 8)
          wrong += (part.at({i / 8.0, j / 8.0, k / 8.0}, 0) == 1) == (sum < 8) ? 0 : 1;
  CHECK(wrong == 0);
}

TEST_CASE("a sphere with a seam holds the points within its radius") {
  // Its facets lie within (π/40)²/4 = 0.0016 of the sphere.
  const FieldValue part = part_of(binary_stl(unit_sphere(40)));
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  int wrong = 0;
  for (int n = 0; n < 4000; ++n) {
    const Point way{normal(random), normal(random), normal(random)};
    const double factor = (n % 2 == 0 ? 1.000001 : 0.998) / std::hypot(way[0], way[1], way[2]);
    wrong += part.at({factor * way[0], factor * way[1], factor * way[2]}, 0) == n % 2 ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a box is undecided only if the surface touches it") {
  const FieldValue part = part_of(binary_stl(octahedron()));
  const auto over = [&](Point low, Point high) {
    const Interval found = part.surfaces.at(0)->over(
        {Interval(low[0], high[0], 1), Interval(low[1], high[1], 2), Interval(low[2], high[2], 4)});
    return std::tuple(found.lowest, found.highest, found.switches);
  };
  CHECK(over({0, 0, 0}, {0.33, 0.33, 0.33}) == std::tuple(1.0, 1.0, 0U));
  CHECK(over({0.34, 0.34, 0.34}, {9, 9, 9}) == std::tuple(0.0, 0.0, 0U));
  CHECK(over({0.3, 0.3, 0.3}, {0.4, 0.4, 0.4}) == std::tuple(0.0, 1.0, 7U));
  // Lines that cross the planes of some faces: beside an edge, and then through it.
  CHECK(over({0.51, -9, 0.51}, {0.51, 9, 0.51}) == std::tuple(0.0, 0.0, 0U));
  CHECK(over({0.49, -9, 0.49}, {0.49, 9, 0.49}) == std::tuple(0.0, 1.0, 2U));
  CHECK(part.has_switch());
  CHECK(part.uses_coordinate(2));
}

TEST_CASE("a formula may combine parts, and keeps one table for each") {
  const FieldValue small = part_of(binary_stl(cube(0, 1)));
  const FieldValue large = part_of(binary_stl(cube(0, 2)));
  const FieldValue sum = combine(Op::add, {large, combine(Op::add, {small, large})});
  REQUIRE(sum.surfaces.size() == 2);
  const std::array surfaces{sum.surfaces[0]->view(), sum.surfaces[1]->view()};
  const FormulaView formula{.code = sum.code.data(),
                            .length = static_cast<int>(sum.code.size()),
                            .surfaces = surfaces.data()};
  for (const auto& [x, expected] : {std::pair{0.5, 3}, {1.5, 2}, {2.5, 0}})
    CHECK(formula(Site<double>({x, 0.5, 0.5}, 0, Cell{})) == expected);
  CHECK_FALSE(small.same_as(large));
}

TEST_CASE("a part is scaled, then turned about its centre, then moved") {
  const FieldValue part =
      part_of(binary_stl(brick({0, 0, 0}, {20, 10, 10})),
              ", scale: 0.1, centre: [1, 0, 0], angle: pi/2, offset: [0, 0, 2]");
  const Bounds& box = part.surfaces.at(0)->bounds();
  for (int axis = 0; axis < 3; ++axis) {
    CHECK(box.low[axis] == doctest::Approx(Point{0, -1, 2}[axis]));
    CHECK(box.high[axis] == doctest::Approx(Point{1, 1, 3}[axis]));
  }
}

TEST_CASE("a 2-D grid takes the section at z = 0, or else at mid-height") {
  const auto is_solid_at = [](const Facets& facets, double x) {
    return part_of(binary_stl(facets), "", 2).at({x, 0.25, 0}, 0) == 1;
  };
  const Facets tower = brick({2, 0, 1}, {3, 1, 9});
  CHECK(is_solid_at(octahedron() + tower, 0.7));
  CHECK_FALSE(is_solid_at(octahedron() + tower, 2.5));
  CHECK(is_solid_at(cube(0, 1) + tower, 2.5));
  CHECK_FALSE(is_solid_at(cube(0, 1) + tower, 0.5));
}

TEST_CASE("a part that moves may start outside the grid") {
  const Scratch scratch;
  const auto moving = [path = scratch.write("far.stl", binary_stl(cube(10, 11)))](const char* by) {
    return Overrides{"scalars=null", "time.end=1", "flow={model: stokes, viscosity: 1}",
                     fmt::format("grid.solids.part={{shape: {{file: {}}}, offset: {}}}", path, by)};
  };
  CHECK(plate(moving("[-9*t, -9*t]")).problem.solids.at(0).inside.at({10.5, 10.5, 0}, 0) == 1);
  check_refused(moving("[t, 0]"), {"wholly outside", "(10, 10) to (12, 11)"});
}

TEST_CASE("a faulty STL file is refused") {
  const Scratch scratch;
  const auto check = [&](const std::string& bytes, const std::vector<std::string>& parts) {
    check_refused(with_part(scratch.write("part.stl", bytes)), parts);
  };
  Facets holed = octahedron();
  holed.pop_back();
  check(binary_stl(holed), {"hole", "(0, 0, 1)"});
  check(binary_stl(cube(10, 20)),
        {"wholly outside", "(10, 10, 10) to (20, 20, 20)", "(-4, -4, -4) to (4, 4, 4)", "scale"});
  check(binary_stl(cube(-500, 500)), {"fills the whole grid", "scale"});
  check(binary_stl(cube(0, NAN)), {"not a finite number"});
  check(binary_stl(cube(0, 0)), {"no volume"});
  check(binary_stl({}), {"no triangles"});
  check(binary_stl(cube(0, 1)).substr(0, 400), {"cut short", "12 triangles"});
  check(ascii_stl(cube(0, 1)).substr(0, 400), {"cut short"});
  check("", {"not an STL file"});
  check(std::string(300, 'x'), {"not an STL file"});
  check_refused({"grid.active.file=" + scratch.path("part.stl")}, {"under grid.solids"});
}

}  // namespace septa::testing
