#include "solver/finite_volume/adjoint/readings.hpp"

#include "kernels/instantiate.hpp"
#include "solver/finite_volume/diffusion/diffusion_output.hpp"

namespace septa {

template <class B>
Readings<B>::Readings(const ScalarEquation<B>& equation, const Problem& problem,
                      GradientRequest& request)
    : boundaries(6 + problem.solids.size()) {
  const auto take = [&](const std::string& name) {
    const auto found = request.weights.extract(name);
    if (found && first_name.empty()) first_name = name;
    return found ? found.mapped() : 0.0;
  };
  const Mesh<B>& mesh = equation.diffusion().mesh();
  std::vector<Point> places;
  std::vector<double> weights;
  for (const Probe& probe : problem.probes)
    if (const double weight = take(probe.name + '.' + equation.name()); weight != 0) {
      places.push_back(probe.at);
      weights.push_back(weight);
    }
  points = Buffer<B, PointInCell>(mesh.find(places));
  probe_weights = Buffer<B>(weights);

  const bool is_pressure = equation.scalar() == nullptr;
  const std::vector<int> conductors = conducting_solids(equation.diffusion().equation());
  for (const int boundary : mesh.boundaries()) {
    if (std::ranges::count(conductors, boundary - 6) > 0) continue;
    const std::string name =
        (is_pressure ? "flow" : equation.name()) + '.' + mesh.boundary_name(boundary);
    boundaries[boundary] = take("diffusive_flux." + name);
    if (!equation.is_carried()) boundaries[boundary] += take("boundary_flux." + name);
  }

  if (!is_pressure) return;
  std::vector<double> of_rates;
  std::vector<double> of_pressures;
  for (const Well& well : problem.flow.wells) {
    of_rates.push_back(take("wells." + well.name + ".rate"));
    of_pressures.push_back(take("wells." + well.name + ".pressure"));
  }
  for (const Exchange& exchange : problem.flow.exchanges)
    of_rates.push_back(take("exchanges." + exchange.name + ".rate"));
  rates = Buffer<B>(of_rates);
  pressures = Buffer<B>(of_pressures);
}

template <class B>
Budget Readings<B>::sum(ScalarEquation<B>& equation, CellView<const double> values) const {
  Budget total;
  const auto add = [&](const std::vector<double>& weights, auto reading) {
    for (std::size_t n = 0; n < weights.size(); ++n)
      if (weights[n] != 0) total.add({weights[n] * reading(n), std::abs(weights[n] * reading(n))});
  };
  DiffusionOperator<B>& diffusion = equation.diffusion();
  Buffer<B> found(points.size());
  DiffusionOutput<B>::interpolate(diffusion, values, points.data(), probes().count, found.data());
  add(probe_weights.to_host(), [all = found.to_host()](std::size_t n) { return all[n]; });
  add(boundaries, [all = diffusion.inflows(values)](std::size_t n) { return all.through[n]; });
  if (diffusion.connections() == nullptr) return total;

  Diagnostics report;
  diffusion.connections()->report(values, report);
  Named<Named<double>>& owners = report.wells;
  owners.insert(owners.end(), report.exchanges.begin(), report.exchanges.end());
  const auto reading_of = [&](const char* quantity) {
    return [&, quantity](std::size_t n) {
      return std::ranges::find(owners[n].second, quantity, &std::pair<std::string, double>::first)
          ->second;
    };
  };
  add(rates.to_host(), reading_of("rate"));
  add(pressures.to_host(), reading_of("pressure"));
  return total;
}

SEPTA_INSTANTIATE_CLASS(Readings)

}  // namespace septa
