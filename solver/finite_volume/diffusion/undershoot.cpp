#include "solver/finite_volume/diffusion/undershoot.hpp"

#include "kernels/launch.hpp"
#include "solver/finite_volume/field_change.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {

template <class B>
void Undershoot<B>::add(const DiffusionOperator<B>& diffusion, int variable,
                        CellView<const double> initial, bool is_restored) {
  const double lowest = measure_change(B{}, diffusion.view(), initial, initial).lowest;
  members_.push_back({&diffusion, variable, lowest < 0, is_restored});
}

template <class B>
FieldRange Undershoot<B>::removed_from(FieldRange range, int member, double extent,
                                       double lowest_data) const {
  const bool is_error = !members_.empty() && range.lowest < 0 && range.lowest > -0.05 * extent &&
                        !members_[member].starts_negative && lowest_data >= 0;
  return is_error ? FieldRange{0, std::max(range.highest, 0.0)} : range;
}

template <class B>
void Undershoot<B>::update(const std::vector<State>& states, double share,
                           CellView<double> scratch) {
  for (int n = 0; n < std::ssize(members_); ++n) {
    Member& member = members_[n];
    if (!member.is_restored || !states[n].limits_cross_terms) continue;
    const Subdomain& domain = member.diffusion->mesh().domain();
    const double taken = member.restored.empty() ? 1 : share;
    store_restored_flows(states, n, scratch);
    Vectors<B>::combine(domain, taken, scratch, 1 - taken, member.restored.ensure(domain.size));
  }
}

template <class B>
void Undershoot<B>::store_restored_flows(const std::vector<State>& states, int own,
                                         CellView<double> restored) const {
  const int variable = members_[own].variable;
  const Subdomain& domain = members_[own].diffusion->mesh().domain();
  const double largest = 0.01 * states[own].scale;
  CellView<const double> own_slopes = members_[own].diffusion->source_slopes(variable);
  for_each_cell(B{}, "restored_flows", domain, [=] SEPTA_HD(Cell cell) {
    restored[cell] = larger(-own_slopes[cell], 0) * largest;
  });
  for (int other = 0; other < std::ssize(members_); ++other) {
    CellView<const double> slopes = members_[other].diffusion->source_slopes(variable);
    if (other == own || slopes == nullptr) continue;
    const DiffusionView view = members_[other].diffusion->view();
    CellView<const double> values = states[other].values;
    const FieldRange limits = states[other].limits;
    const auto limit = [=] SEPTA_HD(Cell cell) {
      if (slopes[cell] == 0 || restored[cell] == 0) return;
      // Its own cross terms may take half of its room. And a steeper rise from where it runs out
      // would keep iterations from settling.
      const double left = values[cell] - limits.lowest;
      const double room =
          slopes[cell] < 0 ? smaller(0.25 * (limits.highest - values[cell]), left) : 0.25 * left;
      const double most = view.total_conductance(cell) * larger(room, 0);
      restored[cell] = smaller(most * std::fabs(own_slopes[cell] / slopes[cell]), restored[cell]);
    };
    for_each_cell(B{}, "limit_restored_flows", domain, seldom(limit));
  }
}

template class Undershoot<CompiledBackend>;

}  // namespace septa
