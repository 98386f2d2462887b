#include "outputs/report/overlays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "outputs/markup.hpp"

namespace septa::report {

/// Paths go on past a periodic side, so each stretch is drawn in the lap that holds its middle.
Overlay draw_particle_paths(const Canvas& canvas, const Table& paths) {
  constexpr int most_paths = 400;
  constexpr int most_stretches = 100000;
  const Frame frame = canvas.frame();
  const std::vector<double>& particles = paths[0].second;
  const auto share = [&](std::size_t row, int n) {
    return canvas.share(n, paths[2 + canvas.cells().cut().axes()[n]].second[row]);
  };
  const auto every = 1 + static_cast<Index>(particles.empty() ? 0 : particles.back()) / most_paths;
  std::string lines;
  std::string starts;
  std::array<double, 2> pen{};
  for (std::size_t row = 0, from = 0, stretches = 0; row < particles.size(); ++row) {
    if (static_cast<Index>(particles[row]) % every != 0) continue;
    const bool is_first = row == 0 || particles[row - 1] != particles[row];
    const bool is_last = row + 1 == particles.size() || particles[row + 1] != particles[row];
    if (is_first) from = row;
    const auto pixel = [&](std::size_t at) {
      std::array<double, 2> shares{};
      for (int n = 0; n < 2; ++n)
        shares[n] = canvas.cells().axes()[n].periodic
                        ? share(at, n) - std::floor((share(from, n) + share(row, n)) / 2)
                        : std::clamp(share(at, n), 0.0, 1.0);
      return std::array{frame.x_at(shares[0]), frame.y_at(shares[1])};
    };
    const auto begin = pixel(from);
    const auto end = pixel(row);
    if (is_first) starts += fmt::format("M{:.1f} {:.1f}h0", end[0], end[1]);
    const bool is_short = std::hypot(end[0] - begin[0], end[1] - begin[1]) < 2;
    if (is_first || (is_short && !is_last) || ++stretches > most_stretches) continue;
    if (begin != pen) lines += fmt::format("M{:.1f} {:.1f}", begin[0], begin[1]);
    lines += fmt::format("L{:.1f} {:.1f}", end[0], end[1]);
    pen = end;
    from = row;
  }
  return {
      fmt::format(R"(<path class="paths" d="{}"/><path class="starts" d="{}"/>)", lines, starts),
      " The paths start at the black dots."};
}

Overlay draw_landmarks(const Canvas& canvas, const Problem& problem) {
  constexpr std::size_t most_names = 12;
  const Cut cut = canvas.cells().cut();
  const Frame frame = canvas.frame();
  std::string path;
  std::string names;
  for (const Landmark& mark : landmarks_of(problem)) {
    const bool is_from_above = cut.normal == 2 && !mark.name.empty();
    const auto side = [&](Point point) {
      return problem.grid.locate(point)[cut.normal] - cut.cell;
    };
    const auto share = [&](Point point, int n) {
      return std::clamp(canvas.share(n, point[cut.axes()[n]]), 0.0, 1.0);
    };
    if (!is_from_above && side(mark.path.front()) * side(mark.path.back()) > 0) continue;
    for (char how = 'M'; const Point& point : mark.path)
      path += fmt::format("{}{:.1f} {:.1f}h0", std::exchange(how, 'L'), frame.x_at(share(point, 0)),
                          frame.y_at(share(point, 1)));
    if (mark.name.empty() || problem.flow.wells.size() > most_names) continue;
    const bool is_right = share(mark.path[0], 0) > 0.8;
    names += fmt::format(
        R"(<text class="well{}" x="{:.1f}" y="{:.1f}">{}</text>)", is_right ? " y" : "",
        frame.x_at(share(mark.path[0], 0)) + (is_right ? -6 : 6),
        std::max(frame.y_at(share(mark.path[0], 1)), Frame::top + 8.0), xml_escaped(mark.name));
  }
  if (path.empty()) return {};
  return {
      fmt::format(R"(<path class="halo" d="{0}"/><path class="marks" d="{0}"/>{1})", path, names),
      ""};
}

}  // namespace septa::report
