#include "app/verify/solution.hpp"

#include <algorithm>
#include <stdexcept>

#include "inputs/case.hpp"

namespace septa::verification {
namespace {

template <class T>
const T& named(const Named<T>& entries, const std::string& name) {
  for (const auto& entry : entries)
    if (entry.first == name) return entry.second;
  throw std::logic_error("A benchmark asks for the reading " + name + ", which was not taken.");
}

}  // namespace

Problem read_shipped(const std::string& name, const Overrides& overrides) {
  for (const ShippedCase& shipped : shipped_cases())
    if (shipped.name == name) return parse_case(shipped.text, name + ".yaml", overrides).problem;
  throw std::logic_error("A benchmark asks for the case " + name + ", which is not shipped.");
}

Solution::Solution(const std::string& shipped_case, const Overrides& overrides, Device device,
                   const std::vector<std::string>& watched)
    : problem_(read_shipped(shipped_case, overrides)),
      simulation_(make_simulation(problem_, device)) {
  if (!problem_.time) {
    simulation_->solve_steady();
    times_.push_back(0);
    diagnostics_.push_back(simulation_->diagnostics());
    return;
  }
  const TimeSettings& time = *problem_.time;
  for (const std::string& field : watched)
    extremes_.emplace_back(field, simulation_->statistics(field));
  const auto record = [&] {
    for (auto& [field, so_far] : extremes_) {
      const FieldStatistics now = simulation_->statistics(field);
      so_far = {std::min(now.min, so_far.min), std::max(now.max, so_far.max), now.mean};
    }
    times_.push_back(simulation_->time());
    diagnostics_.push_back(simulation_->diagnostics());
  };
  record();
  simulation_->advance_to(time.end, [&] {
    record();
    return true;
  });
}

double Solution::widest_cell() const {
  double widest = 0;
  for (int axis = 0; axis < grid().dimensions; ++axis)
    for (int cell = 0; cell < grid().axes[axis].cells(); ++cell)
      widest = std::max(widest, grid().axes[axis].width(cell));
  return widest;
}

double Solution::at(const std::string& field, Point point) const {
  return simulation_->sample(field, {point}).at(0);
}

Curve Solution::along(const std::string& field, int axis, Point point) const {
  const GridAxis& cells = grid().axes[axis];
  Curve curve;
  for (int half = 0; half <= 2 * cells.cells(); ++half) {
    point[axis] = half % 2 == 0 ? cells.faces[half / 2] : cells.centre(half / 2);
    curve.add(point[axis], at(field, point));
  }
  return curve;
}

Comparison Solution::beside(const std::string& field, const ExactField& exact, int axis,
                            Point point) const {
  return beside_formula(field, axis_names.at(axis), along(field, axis, point), [&](double place) {
    point[axis] = place;
    return exact(point);
  });
}

double Solution::flux(const std::string& field, const std::string& side) const {
  return named(named(simulation_->diagnostics().boundary_flux, field), side);
}

ErrorNorms Solution::error(const std::string& field, const ExactField& exact) const {
  return deviation(field, [&](Int3 cell) { return exact(grid().centre(cell)); });
}

double Solution::distance(const std::string& field, const Solution& other) const {
  const Box box = grid().box();
  const HostField theirs = other.simulation_->fetch(field, box);
  return deviation(field, [&](Int3 cell) { return theirs.values[box.packed_index(cell)]; }).rms;
}

double Solution::final_total(const std::string& name) const {
  return named(simulation_->diagnostics().totals, name);
}

SolveRecord Solution::solves(const std::string& field) const {
  return named(simulation_->solves(), field);
}

double Solution::balance(const std::string& name) const {
  return named(simulation_->diagnostics().balance, name);
}

FieldStatistics Solution::extremes(const std::string& field) const {
  return named(extremes_, field);
}

Curve Solution::probe(const std::string& name, const std::string& field) const {
  return history([&](const Diagnostics& diagnostics) {
    return named(named(diagnostics.probes, name), field);
  });
}

Curve Solution::well(const std::string& name, const std::string& quantity) const {
  return history([&](const Diagnostics& diagnostics) {
    return named(named(diagnostics.wells, name), quantity);
  });
}

Curve Solution::total(const std::string& name) const {
  return history([&](const Diagnostics& diagnostics) { return named(diagnostics.totals, name); });
}

Curve Solution::force(const std::string& solid, int axis) const {
  return history(
      [&](const Diagnostics& diagnostics) { return named(diagnostics.forces, solid).at(axis); });
}

double Solution::torque(const std::string& solid) const {
  return named(diagnostics_.back().torques, solid).at(0);
}

Curve Solution::profile(const std::string& name, const std::string& column) const {
  const Table table = named(simulation_->profiles(), name);
  return {table.front().second, named(table, column)};
}

Curve Solution::history(const std::function<double(const Diagnostics&)>& pick) const {
  Curve curve{times_, {}};
  for (const Diagnostics& diagnostics : diagnostics_) curve.values.push_back(pick(diagnostics));
  return curve;
}

ErrorNorms Solution::deviation(const std::string& field,
                               const std::function<double(Int3)>& expected) const {
  const Box box = grid().box();
  const HostField computed = simulation_->fetch(field, box);
  const auto& [x, y, z] = grid().axes;
  double squares = 0;
  double largest = 0;
  for (int k = 0; k < box.end[2]; ++k)
    for (int j = 0; j < box.end[1]; ++j)
      for (int i = 0; i < box.end[0]; ++i) {
        const Int3 cell{i, j, k};
        const auto holds_centre = [&](const Solid& solid) {
          return solid.inside.at(grid().centre(cell), 0) != 0;
        };
        if (std::isnan(computed.values[box.packed_index(cell)]) &&
            std::ranges::any_of(problem_.solids, holds_centre))
          continue;
        const double error = computed.values[box.packed_index(cell)] - expected(cell);
        squares += square(error) * x.width(i) * y.width(j) * z.width(k);
        largest = std::max(largest, std::abs(error));
      }
  const double rms = std::sqrt(squares / (x.length() * y.length() * z.length()));
  return {rms, std::isnan(rms) ? rms : largest};  // std::max drops a NaN
}

Table Solution::paths(const std::string& name) const { return named(simulation_->paths(), name); }

}  // namespace septa::verification
