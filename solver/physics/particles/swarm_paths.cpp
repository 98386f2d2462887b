#include "solver/physics/particles/swarm_paths.hpp"

#include <algorithm>
#include <numbers>

#include "grid/sampler.hpp"
#include "kernels/error.hpp"

namespace septa {
namespace {

/// A bore off the centre taps the next cell too. Towards a side, it stays in the centre.
Sink sink_of(const Grid& grid, const Well& well) {
  Sink sink{grid.locate(well.at), well.at, {}};
  sink.column[2] = 0;
  if (!well.path.empty()) return sink;
  sink.tapped = sink.tapped.with(2, 0, 1);
  for (int axis = 0; axis < 2; ++axis) {
    const GridAxis& line = grid.axes[axis];
    const int own = sink.column[axis];
    const double offset = well.at[axis] - line.centre(own);
    int other = own + (offset > 0 ? 1 : -1);
    if (std::abs(offset) < 1e-7 * line.width(own) || other < 0 || other == line.cells()) {
      other = own;
      sink.bore[axis] = line.centre(own);
    }
    sink.tapped = sink.tapped.with(axis, std::min(own, other), std::max(own, other) + 1);
  }
  return sink;
}

}  // namespace

SwarmPaths::SwarmPaths(const Problem& problem, const Swarm& swarm)
    : problem_(problem), swarm_(swarm) {
  for (const Well& well : problem.flow.wells) sinks_.push_back(sink_of(problem.grid, well));
}

void SwarmPaths::release(const Pollock& tracker, double well_rate) {
  particles_.clear();
  paths_.clear();
  age_ = 0;
  if (swarm_.well >= 0) return release_around_well(tracker, well_rate);
  for (const Point& start : swarm_.starts) {
    if (!particles_.emplace_back(tracker.particle_at(start)).is_moving)
      refuse(swarm_.origin, "has a particle at " + format_point(start, problem_.grid.dimensions) +
                                ", in a masked cell. Move it to an active one.");
    paths_.push_back({{0, tracker.position(particles_.back())}});
  }
}

/// The grid does not resolve the flow within half a cell of the bore, so that is taken as radial.
/// The golden ratio spreads the particles evenly over the wet part of the screen.
void SwarmPaths::release_around_well(const Pollock& tracker, double rate) {
  const Grid& grid = problem_.grid;
  const Well& well = problem_.flow.wells[swarm_.well];
  Int3 cell = grid.locate(well.at);
  const double radius = std::min(grid.axes[0].width(cell[0]), grid.axes[1].width(cell[1])) / 2;
  std::vector<std::array<double, 2>> open;
  double length = 0;
  double pores = 0;
  for (cell[2] = 0; cell[2] < grid.cells()[2]; ++cell[2]) {
    std::array<double, 2> span{0, problem_.thickness.at(well.at, 0, cell)};
    if (grid.dimensions == 3)
      span = {
          std::max(grid.elevation(cell), std::min(well.at[2], well.to)),
          std::min(grid.elevation(cell) + tracker.wet_height(cell), std::max(well.at[2], well.to))};
    if (span[1] <= span[0] || !(tracker.porosity(cell) > 0)) continue;
    open.push_back(span);
    length += span[1] - span[0];
    pores += tracker.porosity(cell) * (span[1] - span[0]);
  }
  for (int n = 0; n < swarm_.count && !open.empty(); ++n) {
    double along = length * std::fmod(0.5 + n * std::numbers::phi, 1.0);
    auto span = open.begin();
    for (; span + 1 != open.end() && along > (*span)[1] - (*span)[0]; ++span)
      along -= (*span)[1] - (*span)[0];
    const Point bore{well.at[0], well.at[1], grid.dimensions == 3 ? (*span)[0] + along : 0};
    const double angle = 2 * std::numbers::pi * (n + 0.5) / swarm_.count;
    Particle& particle = particles_.emplace_back(tracker.particle_at(
        {bore[0] + radius * std::cos(angle), bore[1] + radius * std::sin(angle), bore[2]}));
    if ((rate < 0) == swarm_.runs_backward && rate != 0)
      particle.age = std::numbers::pi * radius * radius * pores / std::abs(rate);
    paths_.push_back({{0, bore}, {particle.age, tracker.position(particle)}});
  }
}

void SwarmPaths::advance(const Pollock& tracker, double length) {
  age_ = std::min(age_ + length, swarm_.duration);
  for (std::size_t n = 0; n < particles_.size(); ++n)
    tracker.advance(particles_[n], age_, sinks_, paths_[n]);
}

void SwarmPaths::follow(FlowSnapshot flow, double length, double well_rate) {
  if (!swarm_.runs_backward) {
    const bool is_first = age_ == 0 || length == HUGE_VAL;
    const Pollock tracker(problem_.grid, flow, 1, is_first ? 0 : age_, length);
    if (is_first) release(tracker, well_rate);
    return advance(tracker, length);
  }
  well_rate_ = well_rate;
  if (length == HUGE_VAL) past_.clear();
  if (!past_.empty() && past_.back().flow == flow) {
    past_.back().length += length;
    return;
  }
  constexpr double most_bytes = 4e9;
  if (56 * static_cast<double>(flow.porosity.size() * past_.size()) > most_bytes)
    throw ResourceError("the backward particles " + swarm_.name +
                        " need every step's flow, and those exceed 4 GB. Take fewer steps");
  past_.push_back({std::move(flow), length});
}

Table SwarmPaths::table() {
  for (auto stretch = past_.rbegin(); stretch != past_.rend(); ++stretch) {
    const bool is_first = stretch == past_.rbegin();
    const Pollock tracker(problem_.grid, stretch->flow, -1, is_first ? 0 : age_, stretch->length);
    if (is_first) release(tracker, well_rate_);
    advance(tracker, stretch->length);
  }
  Table table{{"particle", {}}, {"time", {}}, {"x", {}}, {"y", {}}, {"z", {}}};
  for (std::size_t n = 0; n < paths_.size(); ++n)
    for (const auto& [age, point] : paths_[n]) {
      const std::array row{static_cast<double>(n), age, point[0], point[1], point[2]};
      for (std::size_t column = 0; column < row.size(); ++column)
        table[column].second.push_back(row[column]);
    }
  return table;
}

void SwarmPaths::archive(const ArchiveGroup& state) {
  if (state.is_loading() && (swarm_.runs_backward || !state.takes("age")))
    throw InputError("it does not hold the flows that the particles " + swarm_.name +
                     " need from before it");
  if (swarm_.runs_backward) return;
  state.keep("age", age_);
  // For each particle its state and the length of its path, then that path.
  std::vector<double> numbers;
  for (std::size_t n = 0; n < particles_.size(); ++n) {
    const auto& [cell, share, laps, age, is_moving] = particles_[n];
    for (int a = 0; a < 3; ++a) numbers.insert(numbers.end(), {1.0 * cell[a], share[a], laps[a]});
    numbers.insert(numbers.end(),
                   {age, is_moving ? 1.0 : 0.0, static_cast<double>(paths_[n].size())});
    for (const auto& [time, point] : paths_[n])
      numbers.insert(numbers.end(), {time, point[0], point[1], point[2]});
  }
  state.keep("paths", numbers);
  for (std::size_t at = 0; state.is_loading() && at < numbers.size();) {
    const auto next = [&] { return numbers.at(at++); };
    Particle& particle = particles_.emplace_back();
    for (int a = 0; a < 3; ++a) {
      particle.cell[a] = static_cast<int>(next());
      particle.share[a] = next();
      particle.laps[a] = next();
    }
    particle.age = next();
    particle.is_moving = next() != 0;
    for (Waypoint& point : paths_.emplace_back(static_cast<std::size_t>(next())))
      point = {next(), {next(), next(), next()}};
  }
}

}  // namespace septa
