#include "solver/time/sdirk.hpp"

#include "kernels/instantiate.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {

template <class B>
Sdirk<B>::Sdirk(const Subdomain& domain, std::vector<Unknown> unknowns)
    : domain_(domain),
      unknowns_(std::move(unknowns)),
      previous_(unknowns_.size()),
      older_(unknowns_.size()) {}

/// Not before it is needed, since a field that is held takes no step.
template <class B>
void Sdirk<B>::make_room() {
  for (std::vector<Buffer<B>>* fields : {&previous_, &older_})
    for (Buffer<B>& field : *fields) field.ensure(domain_.size);
}

/// The polynomial through the present values and `degree` earlier ones.
template <class B>
Blend Sdirk<B>::extrapolation(int unknown, double ahead, int degree) const {
  Blend blend{unknowns_[unknown].values->data()};
  const double one = last_lengths_[0];
  const double two = one + last_lengths_[1];
  if (degree >= 1) blend.terms[0] = {-ahead / one, previous_[unknown].data()};
  if (degree >= 2) {
    blend.terms[0].weight *= (ahead + two) / (two - one);
    blend.terms[1] = {ahead * (ahead + one) / (two * (two - one)), older_[unknown].data()};
  }
  return blend;
}

/// A backward Euler step overshoots by half its square times u″.
template <class B>
Blend Sdirk<B>::first_stage_guess(const Step& step, int unknown) const {
  const int degree = unknowns_[unknown].is_smooth ? known(step) : 0;
  const double ahead = sdirk_gamma * step.length;
  Blend guess = extrapolation(unknown, ahead, degree);
  if (degree < 2) return guess;
  const auto [last, before] = last_lengths_;
  guess.terms[0].weight -= ahead * ahead / (last * before);
  guess.terms[1].weight += ahead * ahead / ((last + before) * before);
  return guess;
}

/// The parabola through the last steps, plus what the first stage has shown it to miss.
template <class B>
Blend Sdirk<B>::last_stage_guess(const Step& step, int unknown) const {
  const Blend first = first_stage_guess(step, unknown);
  Blend guess = prediction(step, unknown);
  for (int n = 0; n < 2; ++n) guess.terms[n].weight -= first.terms[n].weight / sdirk_gamma;
  guess.terms[2] = {1 / sdirk_gamma, unknowns_[unknown].next->data()};
  return guess;
}

template <class B>
bool Sdirk<B>::attempt(const Step& step, StageEquations& equations) {
  constexpr double gamma = sdirk_gamma;
  const double rate = 1 / (gamma * step.length);
  const int count = static_cast<int>(unknowns_.size());
  make_room();
  if (step.is_euler) {
    for (const Unknown& unknown : unknowns_) unknown.next->copy_from(unknown.values->data());
    return equations.solve_stage({step.at(1), 1 / step.length, step.length, true});
  }
  for (int n = 0; n < count; ++n)
    Blends<B>::store(domain_, first_stage_guess(step, n), unknowns_[n].next->data());
  if (!equations.solve_stage({step.at(gamma), rate, (1 - gamma) * step.length, false}))
    return false;
  equations.store_accumulation((1 - gamma) / gamma);

  for (int n = 0; n < count; ++n) {
    CellView<double> next = unknowns_[n].next->data();
    const Blend carried_on{unknowns_[n].values->data(), {{{1 / gamma, next}}}};
    if (known(step) < 2) Blends<B>::store(domain_, carried_on, older_[n].data());
    if (unknowns_[n].is_smooth)
      Blends<B>::store(domain_, known(step) < 2 ? carried_on : last_stage_guess(step, n), next);
  }
  equations.confine_guess();
  return equations.solve_stage({step.at(1), rate, gamma * step.length, true});
}

template <class B>
void Sdirk<B>::store_slope(int unknown, CellView<double> slope) const {
  const double rate = 1 / last_lengths_[0];
  Vectors<B>::combine(domain_, rate, unknowns_[unknown].values->data(), 0, slope);
  Vectors<B>::combine(domain_, -rate, previous_[unknown].data(), 1, slope);
}

/// The miss of the extrapolation gives the third derivative, and the method's error constant is
/// 0.04. Without earlier steps, the error of a first-order step stands in.
template <class B>
double Sdirk<B>::error(const Step& step, int unknown, ErrorNorm norm,
                       CellView<const double> weights) const {
  CellView<const double> next = unknowns_[unknown].next->data();
  Blend miss{next, {{{1, older_[unknown].data()}}}};
  double factor = 1;
  if (step.is_euler && known(step) >= 2) {
    // Its error is Δt²u″/2, and a straight line misses its result by that and Δt(Δt + Δt₀)u″/2.
    miss = extrapolation(unknown, step.length, 1);
    miss.terms[2] = {-1, next};
    factor = step.length / (2 * step.length + last_lengths_[0]);
  } else if (known(step) >= 2) {
    miss = prediction(step, unknown);
    miss.terms[2] = {-1, next};
    const double reach = step.length + last_lengths_[0];
    factor = 0.04 * 6 * (step.length / reach) * (step.length / (reach + last_lengths_[1]));
  } else if (!unknowns_[unknown].has_memory) {
    return 0;
  }
  return factor * (norm == ErrorNorm::largest ? Blends<B>::largest_distance(domain_, miss, weights)
                                              : Blends<B>::distance(domain_, miss, weights));
}

template <class B>
void Sdirk<B>::accept(const Step& step) {
  bool has_jumped = false;
  for (std::size_t n = 0; n < unknowns_.size(); ++n) {
    std::swap(older_[n], previous_[n]);
    std::swap(previous_[n], *unknowns_[n].values);
    std::swap(*unknowns_[n].values, *unknowns_[n].next);
    has_jumped = has_jumped || (!unknowns_[n].has_memory && (step.after_switch || step.start == 0));
  }
  known_ = has_jumped || !step.stores ? 0 : std::min(known(step) + 1, 2);
  last_lengths_ = {step.length, last_lengths_[0]};
}

template <class B>
void Sdirk<B>::archive(const std::vector<ArchiveGroup>& groups) {
  for (const ArchiveGroup& group : groups)
    if (!group.takes("earlier") || (!group.is_loading() && previous_[0].empty())) return;
  make_room();
  for (std::size_t n = 0; n < groups.size(); ++n) {
    const ArchiveGroup earlier = groups[n]["earlier"];
    earlier.keep("known", known_);
    earlier.keep("steps", std::span(last_lengths_));
    earlier.keep_cells(B{}, "previous", domain_, previous_[n].data());
    earlier.keep_cells(B{}, "older", domain_, older_[n].data());
  }
}

SEPTA_INSTANTIATE_CLASS(Sdirk)

}  // namespace septa
