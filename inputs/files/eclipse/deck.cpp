#include "inputs/files/eclipse/deck.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "inputs/files/eclipse/keywords.hpp"
#include "inputs/files/field_format.hpp"

namespace septa::inputs::eclipse {
namespace {

void assign(const Change& change, const Box& box, std::vector<double>& values) {
  const Runs& runs = change.runs;
  const Box changed = overlap(change.box, box);
  if (changed.empty()) return;
  visit_cells(changed.layer(0, changed.begin[0]), [&](Int3 row) {
    const Index first = change.box.packed_index(row);
    auto run = std::upper_bound(runs.ends.begin(), runs.ends.end(), first) - runs.ends.begin();
    for (Index i = 0; i < changed.extent(0); ++i) {
      if (first + i == runs.ends[run]) ++run;
      if (!runs.defaulted[run]) values[box.packed_index(row) + i] = runs.values[run];
    }
  });
}

/// NaN stays NaN: a limit does not give a value to a cell that has none.
double changed_value(const Change& change, double value) {
  switch (change.action) {
    case Change::Action::add: return value + change.operand;
    case Change::Action::multiply: return value * change.operand;
    case Change::Action::at_least: return std::max(value, change.operand);
    case Change::Action::at_most: return std::min(value, change.operand);
    default: return value;
  }
}

}  // namespace

void Runs::add(Index repeats, std::optional<double> value) {
  if (wanted) {
    while (!wanted->done() && wanted->end() <= count()) wanted->next();
    if (wanted->done() || wanted->begin() >= count() + repeats) value.reset();
  }
  if (!value && !defaulted.empty() && defaulted.back()) {
    ends.back() += repeats;
    return;
  }
  ends.push_back(count() + repeats);
  values.push_back(value.value_or(0));
  defaulted.push_back(!value);
}

std::vector<const Change*> Deck::history_of(const std::string& array) const {
  std::set<std::string> needed{array};
  std::vector<const Change*> history;
  std::for_each(changes.rbegin(), changes.rend(), [&](const Change& change) {
    if (!needed.contains(change.target)) return;
    history.push_back(&change);
    if (change.action == Change::Action::copy) needed.insert(change.source);
  });
  std::reverse(history.begin(), history.end());
  return history;
}

std::vector<double> replay(const std::vector<const Change*>& history, const Box& box) {
  std::map<std::string, std::vector<double>> arrays;
  const auto array = [&](const std::string& name) -> std::vector<double>& {
    return arrays.try_emplace(name, box.size(), default_value_of(name).value_or(NAN)).first->second;
  };
  for (const Change* change : history) {
    std::vector<double>& target = array(change->target);
    if (change->action == Change::Action::assign) {
      assign(*change, box, target);
      continue;
    }
    const std::vector<double>& source =
        change->action == Change::Action::copy ? array(change->source) : target;
    visit_cells(overlap(change->box, box), [&](Int3 cell) {
      const Index at = box.packed_index(cell);
      target[at] = changed_value(*change, source[at]);
    });
  }
  return std::move(array(history.back()->target));
}

}  // namespace septa::inputs::eclipse
