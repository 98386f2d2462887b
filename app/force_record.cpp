#include "app/force_record.hpp"

#include <algorithm>
#include <cmath>

#include "grid/grid.hpp"

namespace septa {
namespace {

constexpr std::size_t most_spans = 8192;

/// `share` is that of the second.
SignalSpan pooled(const SignalSpan& one, const SignalSpan& other, double share) {
  const double gap = other.mean - one.mean;
  return {one.mean + share * gap,
          std::lerp(one.variance, other.variance, share) + share * (1 - share) * gap * gap};
}

}  // namespace

void ForceRecord::start(double time, const Forces& forces) {
  *this = {};
  origin_ = time;
  for (const auto& [name, force] : forces) {
    std::vector<Component>& components = solids_.emplace_back(name, 0).second;
    for (const double value : force) components.push_back({value, {SignalSpan{}}});
  }
}

void ForceRecord::add(double time, const Forces& forces) {
  const auto name = [](const auto& solid) -> const std::string& { return solid.first; };
  const double end = time - origin_;
  if (forces.empty() || !(end > elapsed_) || !std::ranges::equal(solids_, forces, {}, name, name))
    return start(time, forces);
  if (span_length_ == 0) span_length_ = end / 4;
  for (double from = elapsed_; from < end;) {
    const double edge = static_cast<double>(span_count()) * span_length_;
    const double to = std::min(edge, end);
    if (to > from) add_part(from, to, end, forces);
    from = std::max(from, to);
    if (edge > end) break;
    if (span_count() == most_spans) merge_pairs();
    for (auto& solid : solids_)
      for (Component& component : solid.second) component.spans.emplace_back();
  }
  for (std::size_t n = 0; n < forces.size(); ++n)
    for (std::size_t axis = 0; axis < forces[n].second.size(); ++axis)
      solids_[n].second[axis].last = forces[n].second[axis];
  elapsed_ = end;
}

/// The force and its square are both linear over a step, as in the trapezoidal rule.
void ForceRecord::add_part(double from, double to, double end, const Forces& forces) {
  const double place = ((from + to) / 2 - elapsed_) / (end - elapsed_);
  const double begin = static_cast<double>(span_count() - 1) * span_length_;
  const double share = std::min((to - from) / (to - begin), 1.0);
  for (std::size_t n = 0; n < forces.size(); ++n)
    for (std::size_t axis = 0; axis < forces[n].second.size(); ++axis) {
      Component& component = solids_[n].second[axis];
      const SignalSpan part = pooled({component.last}, {forces[n].second[axis]}, place);
      component.spans.back() = pooled(component.spans.back(), part, share);
    }
}

void ForceRecord::merge_pairs() {
  for (auto& solid : solids_)
    for (Component& component : solid.second) {
      std::vector<SignalSpan>& spans = component.spans;
      for (std::size_t n = 0; n < most_spans / 2; ++n)
        spans[n] = pooled(spans[2 * n], spans[2 * n + 1], 0.5);
      spans.resize(most_spans / 2);
    }
  span_length_ *= 2;
}

Named<Named<Oscillation>> ForceRecord::statistics() const {
  Named<Named<Oscillation>> all;
  if (elapsed_ == 0) return all;
  const std::size_t whole = span_count() - 1;
  for (const auto& [name, components] : solids_) {
    double scale = 0;
    for (const Component& component : components)
      for (std::size_t n = whole / 2; n < whole; ++n)
        scale = std::max(scale, std::abs(component.spans[n].mean));
    Named<Oscillation>& own = all.emplace_back(name, 0).second;
    for (const Component& component : components) {
      Oscillation found =
          describe_oscillation(std::span(component.spans).first(whole), span_length_, scale);
      found.start += origin_;
      own.emplace_back(axis_names.at(own.size()), found);
    }
  }
  return all;
}

void ForceRecord::archive(const ArchiveGroup& state) {
  const auto is_saved = [&](const auto& solid) { return state["spans"].takes(solid.first); };
  if (solids_.empty() || !std::ranges::all_of(solids_, is_saved)) return;
  state.keep("origin", origin_);
  state.keep("elapsed", elapsed_);
  state.keep("span_length", span_length_);
  for (auto& [name, components] : solids_)
    for (std::size_t axis = 0; axis < components.size(); ++axis) {
      Component& component = components[axis];
      std::vector<double> numbers{component.last};
      for (const SignalSpan& span : component.spans)
        numbers.insert(numbers.end(), {span.mean, span.variance});
      state["spans"][name].keep(axis_names.at(axis), numbers);
      component = {numbers.at(0), {}};
      for (std::size_t n = 1; n + 1 < numbers.size(); n += 2)
        component.spans.push_back({numbers[n], numbers[n + 1]});
    }
}

}  // namespace septa
