#pragma once
// Where the levels' arrays lie in one block of memory. Step n of the set-up forms level n, and the
// cycle counts as the step after the last. Arrays that no step needs together may share a place.

#include <cstddef>
#include <functional>

#include "solver/linear/multigrid/hierarchy.hpp"

namespace septa::multigrid {

class Placement {
 public:
  /// Keeps a reference to the levels.
  Placement(std::span<Level> levels, Smoother smoother);

  Index bytes() const { return bytes_; }
  /// If so, the finest matrix makes room after step 1, and must be loaded again for the cycle.
  bool evicts_finest() const { return evicts_finest_; }

  /// Points the levels' arrays into `memory`, which must be zero, and fills their tables.
  template <class B>
  void settle_in(B /*backend*/, std::byte* memory) {
    memory_ = memory;
    for (const Array& array : arrays_) array.point_at(memory + array.offset);
    for (const auto& [level, first] : tables_)
      level->fine_positions = reinterpret_cast<int*>(memory) + first;
    if (!positions_.empty()) B::upload(memory, positions_.data(), positions_.size() * sizeof(int));
  }

  /// Halos must be zero, so this clears the arrays that a step takes over from others.
  template <class B>
  void clear_for(B /*backend*/, std::size_t step) const {
    for (const Array& array : arrays_)
      if (array.is_shared && (array.first == step || (array.returns && step == cycle_)))
        B::fill_bytes(memory_ + array.offset, 0, array.bytes);
  }

 private:
  struct Array {
    std::function<void(std::byte*)> point_at;
    Index bytes;
    std::size_t first;  ///< of the steps that need it
    std::size_t last;
    bool returns = false;  ///< for the cycle
    Index offset = 0;
    bool is_shared = false;
  };

  void list_arrays(std::span<Level> levels, Smoother smoother);
  bool are_needed_together(const Array& one, const Array& other) const;
  void pack();

  std::size_t cycle_;
  bool evicts_finest_;
  std::vector<Array> arrays_;
  std::vector<int> positions_;  ///< all the tables, which start the block
  std::vector<std::pair<Level*, Index>> tables_;
  Index bytes_ = 0;
  std::byte* memory_ = nullptr;
};

}  // namespace septa::multigrid
