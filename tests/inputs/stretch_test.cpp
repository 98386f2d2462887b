#include <algorithm>

#include "tests/inputs/support.hpp"

namespace septa::testing {
namespace {

/// The axis from −5 to 15.
GridAxis stretched(int cells, const std::string& stretch, bool periodic = false) {
  return plate({"grid={origin: -5, size: 20, cells: " + std::to_string(cells) + "}",
                "grid.stretch.x=" + stretch, periodic ? "grid.periodic=[x]" : "grid.periodic=[]"})
      .problem.grid.axes[0];
}

void check_fine_span(int cells, double from, double to, bool periodic) {
  CAPTURE(cells);
  CAPTURE(from);
  CAPTURE(periodic);
  const GridAxis axis = stretched(
      cells, "{growth: 1.1, fine: [" + std::to_string(from) + ", " + std::to_string(to) + "]}",
      periodic);
  REQUIRE(axis.cells() == cells);
  CHECK(axis.faces.front() == -5);
  CHECK(axis.faces.back() == 15);
  const double finest = std::ranges::min(axis.widths());
  double unevenness = 1;
  double largest_ratio = 1;
  for (int n = 0; n < cells; ++n) {
    if (axis.faces[n + 1] > from && axis.faces[n] < to)
      unevenness = std::max(unevenness, axis.width(n) / finest);
    const double ratio =
        n + 1 < cells || periodic ? axis.width((n + 1) % cells) / axis.width(n) : 1;
    largest_ratio = std::max({largest_ratio, ratio, 1 / ratio});
  }
  CHECK(finest > 0);
  CHECK(unevenness < 1 + 1e-9);
  CHECK(largest_ratio < 1.1 + 1e-6);
}

}  // namespace

TEST_CASE("a fine span is uniform, and no cell outgrows its neighbour by more than the growth") {
  for (const bool periodic : {false, true})
    for (const int cells : {1, 2, 7, 64, 301})
      for (const auto& [from, to] : {std::pair{-1.0, 2.0},
                                     {-5.0, -3.0},
                                     {13.0, 17.0},
                                     {-4.99, 14.0},
                                     {3.0, 3.0},
                                     {-9.0, 30.0}})
        check_fine_span(cells, from, to, periodic);
}

TEST_CASE("cells away from a fine span form a geometric progression") {
  const GridAxis axis = stretched(120, "{fine: [-1, 2]}");
  const int below = axis.locate(-1);
  const int above = axis.locate(2);
  REQUIRE(below > 10);
  for (int n = 0; n < below - 3; ++n)
    CHECK(axis.width(n) / axis.width(n + 1) == doctest::Approx(1.08));
  for (int n = above + 4; n < 120; ++n)
    CHECK(axis.width(n) / axis.width(n - 1) == doctest::Approx(1.08));
}

TEST_CASE("a fine span in the middle gives a symmetric grid") {
  for (const int cells : {50, 51}) {
    const GridAxis axis = stretched(cells, "{fine: [4, 6]}");
    for (int n = 0; n <= cells; ++n)
      CHECK(axis.faces[n] + axis.faces[cells - n] == doctest::Approx(10).epsilon(1e-13));
  }
  CHECK(stretched(9, "{fine: [4, 6], growth: 1}").is_uniform());
}

TEST_CASE("a fine span that makes no sense is refused") {
  const std::string key = "grid.stretch.x=";
  check_refused({key + "{fine: [2, 1]}"}, {"lower end"});
  check_refused({key + "{fine: 1}"}, {"pair"});
  check_refused({key + "{fine: [4, 5]}"}, {"outside the grid", "from 0 to 3"});
  check_refused({key + "{fine: [1, 2], growth: 0.08}"}, {"at least 1"});
  check_refused({key + "{tanh: 1, growth: 1.1}"}, {"belongs with fine"});
}

}  // namespace septa::testing
