#pragma once
// A conductivity or a capacity that depends on the solution.

#include "grid/mesh.hpp"
#include "grid/quadrature.hpp"
#include "grid/sampler.hpp"
#include "solver/finite_volume/unknowns.hpp"
#include "solver/nonlinear/dual.hpp"

namespace septa {

/// The property of a cell's material, as a function of the equation's own unknown. An iterate may
/// stray to where the formula is negative, and gets 0 there.
struct PropertyView {
  FormulaView formula;
  int own = -1;
  double time = 0;
  /// The fields that the formula reads, beside the unknown.
  const CellView<const double>* materials = nullptr;
  int material_count = 0;
  /// Null, unless the property is intercept + slope × the unknown, and constant in time.
  CellView<const double> intercepts{};
  CellView<const double> slopes{};

  template <class T>
  SEPTA_HD Site<T> site(Cell cell, double value, int seed = -1) const {
    Site<T> place({}, time, cell);
    place.replaced = own;
    place.replacement = T(value);
    place.seed = seed;
    return place;
  }
  SEPTA_HD double affine(Cell cell, double value) const {
    return intercepts[cell] + slopes[cell] * value;
  }
  /// A kernel that is compiled for an affine property needs no evaluator of formulas.
  template <bool IsAffine = false>
  SEPTA_HD double at(Cell cell, double value) const {
    const double property = IsAffine ? affine(cell, value) : formula(site<double>(cell, value));
    return property < 0 ? 0 : property;
  }

  template <class T>
  struct Segment {
    const FormulaView& formula;
    Site<T> site;
    double from;
    double to;
    unsigned weighted_axes = 0;

    SEPTA_HD Interval bounds(const UnitBox& box) const {
      constexpr double margin = 1e-9;
      Site<Interval> around = site.template as<Interval>();
      around.replacement = {from + (to - from) * (box.low[0] + margin * box.width[0]),
                            from + (to - from) * (box.low[0] + (1 - margin) * box.width[0]), 1};
      return formula(around);
    }
    SEPTA_HD T value(Point point) const {
      Site<T> at = site;
      at.replacement = T(from + (to - from) * point[0]);
      const T property = formula(at);
      return value_of(property) < 0 ? T(0) : property;
    }
    SEPTA_HD double weight(Point /*point*/) const { return 1; }
  };

  /// ∫ property du / (to − from), with no jump or peak missed. A dual is by the variable `seed`.
  template <class T = double>
  SEPTA_HD T mean(Cell cell, double from, double to, int seed = -1) const {
    return adaptive_mean<T>(Segment<T>{formula, site<T>(cell, from, seed), from, to},
                            {0.25, 1, 40});
  }
  /// The same from its values at both ends, by the cheapest rule that they show to be exact enough.
  template <bool IsAffine = false>
  SEPTA_HD double mean_between(Cell cell, double from, double to, double at_from,
                               double at_to) const {
    const double trapezoid = (at_from + at_to) / 2;
    if (IsAffine) {  // less the stretch where it would be negative
      const double negative = -std::fmin(affine(cell, from), affine(cell, to));
      return negative > 0 ? trapezoid * 2 * trapezoid / (2 * trapezoid + negative) : trapezoid;
    }
    if (std::fabs(at_to - at_from) <= 1e-3 * trapezoid) return trapezoid;
    const double middle = at(cell, (from + to) / 2);
    if (std::fabs(middle - trapezoid) <= 1e-4 * trapezoid) return (2 * middle + trapezoid) / 3;
    return mean(cell, from, to);
  }

  SEPTA_HD bool is_same_material(Index one, Index other) const {
    for (int n = 0; n < material_count; ++n)
      if (materials[n][one] != materials[n][other]) return false;
    return true;
  }
};

/// The parts of its formula that depend on the place alone are sampled beforehand, which leaves a
/// short program to run for each iterate.
template <class B>
class Property {
 public:
  /// Keeps references to the mesh and the variables.
  Property(const Mesh<B>& mesh, const FieldValue& value, const Unknowns& unknowns);

  const FieldValue& value() const { return value_; }
  /// At the cell centres and the present variables, halo included.
  void sample(double time, CellView<double> field);
  /// As of the last sample.
  const PropertyView& view() const { return view_; }
  bool is_finite() const { return is_finite_; }
  /// Throws if the last sample was not finite, or negative by more than an iterate may stray.
  void require_valid() const;

  void store_line();
  template <bool IsAffine>
  void store_samples(CellView<double> field);

 private:
  const Mesh<B>& mesh_;
  const Variables* variables_;
  FieldValue value_;
  Sampler<B> rest_;
  std::vector<Sampler<B>> parts_;
  std::vector<Buffer<B>> part_values_;
  std::vector<Variable> part_variables_;
  Buffer<B, CellView<const double>> materials_;
  Buffer<B> intercepts_;
  Buffer<B> slopes_;
  PropertyView view_;
  bool is_finite_ = true;
  bool is_negative_ = false;
};

}  // namespace septa
