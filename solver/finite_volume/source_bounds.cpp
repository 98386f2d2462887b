#include "solver/finite_volume/source_bounds.hpp"

#include "kernels/instantiate.hpp"

namespace septa {

template <class B>
SourceBounds::SourceBounds(const DiffusionOperator<B>& diffusion, int variables)
    : variables_(variables) {
  const FieldValue& source = diffusion.equation().source;
  const PartTest is_fixed = [](unsigned dependence) { return dependence == on_space; };
  formula_ = without_parts(source, is_fixed, variables);
  for (const FieldValue& part : parts_of(source, is_fixed)) {
    SampledField<B> field(diffusion.mesh(), part, Rule::unchecked, nullptr, Taken::as_mean);
    field.sample(diffusion.mesh().domain(), 0);
    const double* values = field.values.data();
    in_space_.emplace_back().include(measure_change(B{}, diffusion.view(), values, values));
  }
}

Interval SourceBounds::bounds(const std::vector<FieldRange>& ranges) const {
  return formula_.run_on_host<Interval>([&](Instruction step) {
    if (step.op == Op::t) return Interval(0, 1e100, 1);
    if (step.op != Op::scalar) return Interval(-HUGE_VAL, HUGE_VAL, 1);
    const FieldRange& range =
        step.slot < variables_ ? ranges[step.slot] : in_space_[step.slot - variables_];
    return Interval(range.lowest, range.highest, 1);
  });
}

bool SourceBounds::restores(int own) const {
  std::vector<FieldRange> ranges(variables_, {0, HUGE_VAL});
  ranges[own] = {-1e-30, -1e-30};
  const double below = bounds(ranges).highest;
  ranges[own] = {0, 0};
  return below > bounds(ranges).highest;
}

FieldRange SourceBounds::confine(std::vector<FieldRange> ranges, int own) const {
  FieldRange kept = ranges[own];
  if (kept.extent() < 0) return {-HUGE_VAL, HUGE_VAL};
  const auto source_at = [&](double value) {
    ranges[own] = {value, value};
    return bounds(ranges);
  };
  while (kept.highest < HUGE_VAL && !(source_at(kept.highest).highest <= 0))
    kept.highest = kept.highest < 0 ? 0 : HUGE_VAL;
  while (kept.lowest > -HUGE_VAL && !(source_at(kept.lowest).lowest >= 0))
    kept.lowest = kept.lowest > 0 ? 0 : -HUGE_VAL;
  return kept;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define SEPTA_SOURCE_BOUNDS(B) \
  template SourceBounds::SourceBounds(const DiffusionOperator<B>&, int);
SEPTA_FOR_EACH_BACKEND(SEPTA_SOURCE_BOUNDS)

}  // namespace septa
