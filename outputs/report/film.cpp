#include "outputs/report/film.hpp"

#include <algorithm>
#include <cmath>

#include "outputs/report/field_style.hpp"
#include "outputs/report/picture.hpp"

namespace septa::report {
namespace {

constexpr double most_values = 80000;  // of one shot
constexpr std::uint16_t no_level = 65535;

/// The cut with the largest area; an upright one if buoyancy drives the flow.
Cut cut_to_film(const Problem& problem, const Focus& focus) {
  if (focus.cuts.size() == 1) return focus.cuts[0];
  const bool is_buoyant =
      problem.flow.wells.empty() && std::ranges::any_of(problem.scalars, [](const Scalar& scalar) {
        return !scalar.buoyancy[2].is_zero();
      });
  const auto thinness = [&](Cut cut) {
    const GridAxis& axis = problem.grid.axes[cut.normal];
    const double depth =
        axis.faces[focus.window.end[cut.normal]] - axis.faces[focus.window.begin[cut.normal]];
    return axis.cells() == 1 ? 0 : depth;
  };
  const auto first = focus.cuts.begin() + (is_buoyant ? 1 : 0);
  return *std::ranges::min_element(first, focus.cuts.begin() + 3, {}, thinness);
}

template <class T>
void keep_every_other(std::vector<T>& all) {
  for (std::size_t n = 1; n < all.size(); ++n) all.erase(all.begin() + static_cast<Index>(n));
}

}  // namespace

Film::Shot::Shot(const std::vector<double>& values) : low(NAN), high(NAN) {
  for (const double value : values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  levels.reserve(values.size());
  for (const double value : values) {
    const double share = high > low ? (value - low) / (high - low) : 0 * value;
    levels.push_back(std::isnan(share) ? no_level : std::lround(share * (no_level - 1)));
  }
}

std::vector<double> Film::Shot::values() const {
  std::vector<double> all;
  all.reserve(levels.size());
  for (const std::uint16_t level : levels)
    all.push_back(level == no_level ? NAN : low + (high - low) * level / (no_level - 1));
  return all;
}

Film::Film(Simulation& simulation, SharedFolder& folder)
    : simulation_(simulation), folder_(folder) {
  const Problem& problem = simulation.problem();
  const bool is_darcy = problem.flow.model == FlowModel::darcy;
  for (const FieldInfo& field : list_fields(problem)) {
    const bool is_first_scalar = !problem.scalars.empty() && field.name == problem.scalars[0].name;
    if (problem.grid.dimensions > 1 &&
        (is_first_scalar || field.name == (is_darcy ? "p" : "vorticity")))
      reels_.push_back({field});
  }
}

void Film::aim(const Box& window, Cut cut) {
  const Grid& grid = simulation_.problem().grid;
  window_ = window;
  const Canvas canvas(simulation_.problem(),
                      cells_.emplace(grid, folder_.ranks(), window, cut, std::array{1, 1}),
                      Canvas::Size::film);
  const double share = std::min(std::sqrt(most_values / canvas.width() / canvas.height()), 1.0);
  const std::array most{static_cast<int>(share * canvas.width()),
                        static_cast<int>(share * canvas.height())};
  cells_.emplace(grid, folder_.ranks(), window, cut, most);
}

void Film::shoot() {
  if (!cells_) {
    const Focus focus = find_focus(simulation_, folder_.ranks());
    aim(focus.window, cut_to_film(simulation_.problem(), focus));
  }
  times_.push_back(simulation_.time());
  for (Reel& reel : reels_) {
    const int component = reel.field.components == 1 ? 0 : cells_->cut().normal;
    reel.shots.emplace_back(cells_->fetch(simulation_, reel.field.name, component));
  }
}

void Film::add() {
  if (reels_.empty() || frames_++ % stride_ != 0) return;
  shoot();
  const double most_shots = std::min(48 * most_values / static_cast<double>(cells_->size()), 96.0);
  if (static_cast<double>(times_.size()) <= most_shots) return;
  keep_every_other(times_);
  for (Reel& reel : reels_) keep_every_other(reel.shots);
  stride_ *= 2;
}

std::optional<Figure> Film::draw_reel(const Reel& reel, const std::vector<double>& mask) const {
  const Problem& problem = simulation_.problem();
  const std::vector<double> first = reel.shots.front().values();
  std::vector<double> samples;
  double change = 0;
  double range = 0;
  for (const Shot& shot : reel.shots) {
    const std::vector<double> values = shot.values();
    for (std::size_t n = 0; n < values.size(); ++n) {
      change = std::fmax(change, std::abs(values[n] - first[n]));
      if (n % 7 == 0) samples.push_back(values[n]);
    }
    samples.insert(samples.end(), {shot.low, shot.high});
    range = std::fmax(range, shot.high - shot.low);
  }
  if (!(change > 1e-3 * range)) return {};

  const Cut cut = cells_->cut();
  Canvas canvas(problem, *cells_, Canvas::Size::film);
  const bool solids_move = std::ranges::any_of(
      problem.solids, [](const Solid& solid) { return solid.motion.has_value(); });
  if (!solids_move) canvas.place_solids(0, mask);
  const auto prepare = [&](std::size_t n) {
    std::vector<double> values = cells_->lay_out(reel.shots[n].values());
    if (solids_move) canvas.place_solids(times_[n], values);
    return values;
  };
  const std::string about =
      reel.field.components == 1 ? "" : std::string(" about ") + axis_names.at(cut.normal);
  return draw_film(canvas, times_, prepare, colouring_of({reel.field.name}, std::move(samples)),
                   title_in(problem.grid, cut, reel.field.name + about) + " over time",
                   draw_landmarks(canvas, problem));
}

std::vector<Figure> Film::draw() {
  if (!times_.empty() && times_.back() < simulation_.time()) shoot();
  std::vector<Figure> figures;
  if (times_.size() < 3) return figures;
  const std::vector<double> mask = cells_->fetch_mask(simulation_);
  folder_.on_first([&](ResultFolder& /*held*/) {
    for (const Reel& reel : reels_)
      if (const std::optional<Figure> figure = draw_reel(reel, mask)) figures.push_back(*figure);
  });
  return figures;
}

/// Each shot as its two ends, then three levels to a number.
void Film::keep_shots(const ArchiveGroup& state, Reel& reel) {
  const auto size = static_cast<std::size_t>(cells_->size());
  const std::size_t each = 2 + (size + 2) / 3;
  const bool is_first = folder_.ranks().rank() == 0;
  std::vector<double> numbers(is_first || state.is_loading() ? each * times_.size() : 0);
  for (std::size_t n = 0; is_first && n < reel.shots.size(); ++n) {
    const Shot& shot = reel.shots[n];
    numbers[n * each] = shot.low;
    numbers[n * each + 1] = shot.high;
    for (std::size_t cell = 0; cell < size; ++cell)
      numbers[n * each + 2 + cell / 3] +=
          static_cast<double>(Index{shot.levels[cell]} << cell % 3 * 16);
  }
  if (!state.is_loading()) numbers = folder_.ranks().gather(numbers);
  state.keep(reel.field.name, std::span(numbers));
  for (std::size_t n = reel.shots.size(); n < times_.size(); ++n) {
    Shot& shot = reel.shots.emplace_back(std::vector<double>{});
    shot.low = numbers[n * each];
    shot.high = numbers[n * each + 1];
    for (std::size_t cell = 0; is_first && cell < size; ++cell)
      shot.levels.push_back(static_cast<Index>(numbers[n * each + 2 + cell / 3]) >> cell % 3 * 16);
  }
}

void Film::archive(const ArchiveGroup& state) {
  const auto is_saved = [&](const Reel& reel) { return state["shots"].takes(reel.field.name); };
  if (reels_.empty() || !std::ranges::all_of(reels_, is_saved) || (!state.is_loading() && !cells_))
    return;
  Cut cut = cells_ ? cells_->cut() : Cut{};
  state.keep("normal", cut.normal);
  state.keep("layer", cut.cell);
  for (int axis = 0; axis < 3; ++axis) {
    state["from"].keep(axis_names.at(axis), window_.begin[axis]);
    state["to"].keep(axis_names.at(axis), window_.end[axis]);
  }
  if (state.is_loading()) aim(window_, cut);
  // Another release may show other cells.
  Index size = cells_->size();
  state.keep("cells", size);
  if (size != cells_->size()) return;
  state.keep("times", times_);
  state.keep("frames", frames_);
  state.keep("stride", stride_);
  for (Reel& reel : reels_) keep_shots(state["shots"], reel);
}

}  // namespace septa::report
