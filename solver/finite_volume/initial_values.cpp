#include "solver/finite_volume/initial_values.hpp"

#include "grid/cut_cells.hpp"
#include "grid/program.hpp"
#include "kernels/global_sum.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {
namespace {

/// A value in a solid, beside that in the fluid. All sums are weighted by volume.
struct Shares {
  double fluid = 0;   ///< of its size or, if `from_mean`, of its distance from the mean
  double solid = 0;   ///< of its size
  double beyond = 0;  ///< of what lies outside the fluid's range; zeros do not count
};

/// `samples` were taken without regard to masks.
template <class B>
Shares compare(B backend, const Mesh<B>& mesh, CellView<const double> samples, int solid,
               bool from_mean) {
  const CutView cut = mesh.of_fluid().cuts()->view();
  const auto in_fluid = [=] SEPTA_HD(Cell cell) {
    const double value = samples[cell];
    if (cut.at_centre(cell) != no_solid || !std::isfinite(value)) return Totals<2, 2>{};
    const double volume = cut.geometry.volume(cell);
    return Totals<2, 2>{{volume * value, volume, -value, value}};
  };
  const auto range = global_total(backend, "range_in_fluid", mesh.domain(), seldom(in_fluid));
  const double base = from_mean ? range.sum(0) / range.sum(1) : 0;
  const auto weigh = [=] SEPTA_HD(Cell cell) {
    const double value = samples[cell];
    const double volume = cut.geometry.volume(cell);
    if (!std::isfinite(value)) return Totals<3>{};
    if (cut.at_centre(cell) == no_solid) return Totals<3>{{volume * std::fabs(value - base), 0, 0}};
    if (cut.at_centre(cell) != solid || value == 0) return Totals<3>{};
    const double beyond = std::fmax(std::fmax(value - range.max(1), -range.max(0) - value), 0.0);
    return Totals<3>{{0, volume * std::fabs(value), volume * beyond}};
  };
  const auto sums = global_total(backend, "share_in_solid", mesh.domain(), seldom(weigh));
  return {sums.sum(0), sums.sum(1), sums.sum(2)};
}

bool is_piecewise(const FieldValue& value) {
  return value.has_switch() || value.uses(Op::cell_data);
}

/// A continuous formula may well go on into the solid, and grow there.
bool is_meant_for_solid(const FieldValue& value, const Shares& shares) {
  return shares.beyond > (value.has_jump() || value.uses(Op::cell_data) ? 0.05 : 10) * shares.fluid;
}

/// What multiplies the solution in a formula tells where it acts.
FieldValue with_unit_variables(FieldValue value) {
  for (Instruction& step : value.code)
    if (step.op == Op::scalar) step = {Op::constant, 0, 1};
  return value;
}

}  // namespace

/// Zeros throughout the solids only mark them, and must not dilute the fluid in hidden cells.
template <class B>
void sample_initial(const Mesh<B>& mesh, const DiffusionEquation& equation,
                    CellView<double> values) {
  const Geometry geometry = mesh.geometry();
  Sampler<B>(mesh.geometry(), equation.initial, Rule::any, nullptr, Taken::as_state)
      .at_cells(0, values);
  fill_halo(B{}, mesh.domain(), values);
  if (!mesh.has_shapes() || !is_piecewise(equation.initial)) return;
  const auto count = [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_hidden(cell)) return Totals<2>{};
    return Totals<2>{
        {values[cell] != 0 ? 1.0 : 0.0, values[geometry.donor(cell)] != 0 ? 1.0 : -1.0}};
  };
  const auto found = global_total(B{}, "hidden_zeros", mesh.domain(), seldom(count));
  if (found.sum(0) == 0 && found.sum(1) > 0) mesh.fill_hidden(values);
}

template <class B>
std::vector<std::string> account_for_solids(const Mesh<B>& mesh, const DiffusionEquation& equation,
                                            const std::string& name, double end_time) {
  std::vector<std::string> lines;
  const Geometry unmasked = mesh.of_fluid().cuts()->view().geometry;
  Buffer<B> samples;
  const auto sample = [&](const FieldValue& value, double time) {
    Sampler<B>(unmasked, with_unit_variables(value), Rule::unchecked, nullptr, Taken::as_state)
        .at_cells(time, samples.ensure(mesh.domain().size));
  };
  const FieldValue& source =
      equation.conductors.empty() ? equation.source : equation.conductors.front().fluid_source;
  const auto for_each_solid = [&](bool from_mean, auto judge) {
    for (int solid = 0; solid < std::ssize(mesh.solids()); ++solid)
      judge(mesh.solids()[solid].name, compare(B{}, mesh, samples.data(), solid, from_mean),
            std::ranges::count(equation.conductors, solid, &Conductor::solid) > 0);
  };
  const auto refuse_in = [&](const FieldValue& value, const std::string& solid, const char* key) {
    refuse(value.origin,
           "lies in the solid " + solid + ", where it would be lost. " +
               (name.empty()
                    ? "Make the solid a zone of its own permeability instead."
                    : "Let the solid conduct, and give it there: scalars." + name + ".solids: {" +
                          solid + ": {conductivity: ..., " + key + ": ...}}."));
  };

  if (equation.initial.varies_in_space() && end_time > 0) {
    sample(equation.initial, 0);
    for_each_solid(true, [&](const std::string& solid, const Shares& shares, bool conducts) {
      if (!conducts && is_meant_for_solid(equation.initial, shares))
        refuse_in(equation.initial, solid, "initial");
    });
  }
  const int times = source.varies_in_time() ? 17 : 1;
  for (int n = 0; n < times && with_unit_variables(source).varies_in_space(); ++n) {
    const std::optional<Factors> factors = factors_of(source);
    sample(factors ? factors->space : source, end_time * n / times);
    const bool is_first = lines.empty();
    for_each_solid(false, [&](const std::string& solid, const Shares& shares, bool /*conducts*/) {
      if (is_meant_for_solid(source, shares)) refuse_in(source, solid, "source");
      if (const double share = shares.solid / (shares.solid + shares.fluid);
          is_first && share > 0.01)
        lines.push_back((name.empty() ? "p" : name) + ": the source acts in the fluid alone; " +
                        to_text(std::round(100 * share)) + "% of it lies in the solid " + solid);
    });
    if (factors) break;
  }
  return lines;
}

template void sample_initial(const Mesh<CompiledBackend>&, const DiffusionEquation&,
                             CellView<double>);
template std::vector<std::string> account_for_solids(const Mesh<CompiledBackend>&,
                                                     const DiffusionEquation&, const std::string&,
                                                     double);

}  // namespace septa
