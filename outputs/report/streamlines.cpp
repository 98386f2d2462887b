// Lines are traced both ways from the fastest free tile of the picture, until they meet a tile that
// some line has crossed.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>

#include "outputs/report/overlays.hpp"

namespace septa::report {
namespace {

/// In pixels of the page, from the bottom left.
using Place = std::complex<double>;

class Tracer {
 public:
  static constexpr double tile = 9;
  static constexpr double step = 1.5;

  Tracer(const Canvas& canvas, const std::array<std::vector<double>, 2>& velocity)
      : canvas_(canvas),
        velocity_(velocity),
        columns_(static_cast<int>(std::ceil(canvas.width() / tile))),
        rows_(static_cast<int>(std::ceil(canvas.height() / tile))),
        is_taken_(Index{columns_} * rows_) {}

  std::vector<std::vector<Place>> lines() {
    std::vector<std::pair<double, Place>> seeds;
    for (int j = 0; j < rows_; ++j)
      for (int i = 0; i < columns_; ++i) {
        const Place place(canvas_.width() * (i + 0.5) / columns_,
                          canvas_.height() * (j + 0.5) / rows_);
        if (const double speed = std::abs(velocity_at(place)); speed > 0)
          seeds.emplace_back(-speed, place);
      }
    std::ranges::stable_sort(seeds, {}, &std::pair<double, Place>::first);
    if (!seeds.empty()) least_speed_ = -1e-6 * seeds.front().first;
    std::vector<std::vector<Place>> found;
    for (const auto& seed : seeds)
      if (std::vector<Place> line = line_through(seed.second); !line.empty())
        found.push_back(std::move(line));
    return found;
  }

 private:
  /// Bilinear between the centres, and the cell's own beside a masked one. NaN outside the fluid.
  Place velocity_at(Place place) const {
    const std::array shares{place.real() / canvas_.width(), place.imag() / canvas_.height()};
    const auto& axes = canvas_.cells().axes();
    std::array<int, 2> own{};
    std::array<int, 2> other{};
    std::array<double, 2> weight{};
    for (int n = 0; n < 2; ++n) {
      if (!(shares[n] >= 0 && shares[n] < 1)) return NAN;
      const double position = axes[n].faces.front() + shares[n] * axes[n].length();
      own[n] = axes[n].locate(position);
      const double offset = position - axes[n].centre(own[n]);
      other[n] = std::clamp(own[n] + (offset < 0 ? -1 : 1), 0, axes[n].cells() - 1);
      if (other[n] != own[n])
        weight[n] = offset / (axes[n].centre(other[n]) - axes[n].centre(own[n]));
    }
    const auto at = [&](int i, int j) {
      const Index cell = Index{j} * axes[0].cells() + i;
      return Place(velocity_[0][cell] * canvas_.width() / axes[0].length(),
                   velocity_[1][cell] * canvas_.height() / axes[1].length());
    };
    const auto in_row = [&](int j) {
      return (1 - weight[0]) * at(own[0], j) + weight[0] * at(other[0], j);
    };
    const Place mean = (1 - weight[1]) * in_row(own[1]) + weight[1] * in_row(other[1]);
    return std::isnan(mean.real()) ? at(own[0], own[1]) : mean;
  }

  Place direction_at(Place place) const {
    const Place velocity = velocity_at(place);
    return std::abs(velocity) > least_speed_ ? velocity / std::abs(velocity) : Place(NAN);
  }

  Index tile_of(Place place) const {
    return static_cast<Index>(place.imag() / canvas_.height() * rows_) * columns_ +
           static_cast<Index>(place.real() / canvas_.width() * columns_);
  }

  /// By the midpoint rule. It also ends where it turns sharply, as at a sink.
  void extend(std::vector<Place>& line, double sign, std::vector<Index>& tiles) {
    for (int steps_in_tile = 0; steps_in_tile < 4 * tile / step; ++steps_in_tile) {
      const Place from = line.back();
      const Place first = sign * direction_at(from);
      const Place to = from + sign * step * direction_at(from + step / 2 * first);
      if (!(std::abs(sign * direction_at(to) - first) < 1)) return;
      if (tile_of(to) != tile_of(from)) {
        if (is_taken_[tile_of(to)]) return;
        is_taken_[tiles.emplace_back(tile_of(to))] = true;
        steps_in_tile = 0;
      }
      line.push_back(to);
    }
  }

  /// Empty if it would be a stub.
  std::vector<Place> line_through(Place seed) {
    if (is_taken_[tile_of(seed)]) return {};
    std::vector<Index> tiles{tile_of(seed)};
    is_taken_[tiles[0]] = true;
    std::vector<Place> line{seed};
    extend(line, -1, tiles);
    std::ranges::reverse(line);
    extend(line, 1, tiles);
    if (static_cast<double>(line.size()) * step > 4 * tile) return line;
    for (const Index freed : tiles) is_taken_[freed] = false;
    return {};
  }

  const Canvas& canvas_;
  const std::array<std::vector<double>, 2>& velocity_;
  int columns_;
  int rows_;
  std::vector<bool> is_taken_;
  double least_speed_ = 0;
};

}  // namespace

Overlay draw_streamlines(const Canvas& canvas, const std::array<std::vector<double>, 2>& velocity) {
  const Frame frame = canvas.frame();
  const auto go = [&](char how, Place place) {
    return fmt::format("{}{:.1f} {:.1f}", how, frame.x_at(place.real() / canvas.width()),
                       frame.y_at(place.imag() / canvas.height()));
  };
  std::string lines;
  std::string heads;
  for (const std::vector<Place>& line : Tracer(canvas, velocity).lines()) {
    for (std::size_t n = 0; n < line.size(); ++n)
      if (n % 3 == 0 || n + 1 == line.size()) lines += go(n == 0 ? 'M' : 'L', line[n]);
    const Place tip = line[line.size() / 2];
    const Place back = (line[line.size() / 2 - 1] - tip) / Tracer::step;
    heads += go('M', tip + back * Place(4, 2)) + go('L', tip) + go('L', tip + back * Place(4, -2));
  }
  if (lines.empty()) return {};
  return {fmt::format(R"(<path class="streamlines" d="{}"/><path class="heads" d="{}"/>)", lines,
                      heads),
          " With streamlines."};
}

}  // namespace septa::report
