#include "solver/linear/multigrid/placement.hpp"

#include <algorithm>
#include <tuple>

namespace septa::multigrid {
namespace {

Index aligned_bytes(std::size_t bytes) {
  constexpr std::size_t alignment = 128;
  return static_cast<Index>((bytes / alignment + 1) * alignment);
}

}  // namespace

/// Only after three joined halvings does the set-up need more than the cycle.
Placement::Placement(std::span<Level> levels, Smoother smoother)
    : cycle_(levels.size()), evicts_finest_(levels.front().span == 3) {
  for (std::size_t n = 1; n < levels.size(); ++n) {
    if (levels[n - 1].move) continue;
    tables_.emplace_back(&levels[n], std::ssize(positions_) + 1);
    std::ranges::copy(kept_positions(levels[n - 1]), std::back_inserter(positions_));
  }
  list_arrays(levels, smoother);
  pack();
}

void Placement::list_arrays(std::span<Level> levels, Smoother smoother) {
  const std::size_t cycle = cycle_;
  for (std::size_t n = 0; n < cycle; ++n) {
    Level& level = levels[n];
    const auto add = [&]<class T>(T*& array, std::size_t fields, std::size_t first,
                                  std::size_t last) -> Array& {
      arrays_.push_back({[&array](std::byte* place) { array = reinterpret_cast<T*>(place); },
                         aligned_bytes(fields * level.domain.size * sizeof(T)), first, last});
      return arrays_.back();
    };
    const std::size_t bands = level.bands.size();
    const bool has_weights = n > 0 && !levels[n - 1].move;
    if (has_weights) add(level.weights, 1, n, cycle);
    if (smoother == Smoother::lines) {
      n == 0 ? add(level.rounded_entries, bands, n, cycle) : add(level.entries, bands, n, cycle);
      for (double** field : {&level.centre, &level.rhs, &level.work}) add(*field, 1, n, cycle);
      continue;
    }
    const bool is_evicted = n == 0 && evicts_finest_;
    const std::size_t last = level.smooths && !is_evicted ? cycle : n + 1;
    add(level.rounded_entries, bands, n, last).returns = is_evicted;
    add(level.surplus, 1, n, last).returns = is_evicted;
    if (has_weights) add(level.carries, 1, n, n);
    if (n > 0 && level.span > 0) add(level.rhs, 1, cycle, cycle);
    if (!level.smooths) continue;
    add(level.work, 1, cycle, cycle);
    add(level.relaxation, 1, cycle, cycle);
  }
}

bool Placement::are_needed_together(const Array& one, const Array& other) const {
  const auto serves_cycle = [&](const Array& array) {
    return array.last == cycle_ || array.returns;
  };
  return (one.first <= other.last && other.first <= one.last) ||
         (serves_cycle(one) && serves_cycle(other));
}

/// First fit. What the cycle keeps goes first, in the order of its forming, so that the arrays of
/// later levels lie together and the passing ones of earlier levels can cover them.
void Placement::pack() {
  // Sharing a small array would save less than clearing it costs.
  constexpr Index least_share = 512;
  const Index largest = std::ranges::max(arrays_, {}, &Array::bytes).bytes;
  for (Array& array : arrays_)
    if (array.bytes < largest / least_share)
      std::tie(array.first, array.last) = std::pair(0, cycle_);
  std::ranges::stable_sort(arrays_, {}, [&](const Array& array) {
    const bool stays = array.last == cycle_ || array.returns;
    return std::tuple(!stays, stays ? array.first : 0, -array.bytes);
  });

  const Index start = bytes_ = aligned_bytes(positions_.size() * sizeof(int));
  std::vector<Array*> placed;  // by offset
  for (Array& array : arrays_) {
    const auto collides = [&](const Array* other) {
      return other->offset < array.offset + array.bytes &&
             array.offset < other->offset + other->bytes;
    };
    array.offset = start;
    for (const Array* other : placed)
      if (are_needed_together(array, *other) && collides(other))
        array.offset = other->offset + other->bytes;
    for (Array* other : placed)
      if (collides(other)) other->is_shared = array.is_shared = true;
    placed.insert(std::ranges::upper_bound(placed, array.offset, {}, &Array::offset), &array);
    bytes_ = std::max(bytes_, array.offset + array.bytes);
  }
}

}  // namespace septa::multigrid
