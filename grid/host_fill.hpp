#pragma once
// Tables with an entry for each cell or face are filled on the host by all its threads. One thread
// would take longer over them than a GPU takes to solve the case.

#include <type_traits>

#include "kernels/buffer.hpp"

namespace septa {

/// As for_each_position, but a row at a time and in any order. `visit` must not throw.
template <class Visit>
void share_positions(const Box& box, Visit visit) {
  constexpr Index worth_sharing = 50'000;
#pragma omp parallel for collapse(2) if (box.size() > worth_sharing)
  for (int k = box.begin[2]; k < box.end[2]; ++k)
    for (int j = box.begin[1]; j < box.end[1]; ++j)
      for (int i = box.begin[0]; i < box.end[0]; ++i) visit(Int3{i, j, k});
}

template <class B, class T>
Buffer<B, T> moved_to(Buffer<Cpu, T> values) {
  if constexpr (std::is_same_v<B, Cpu>) {
    return values;
  } else {
    Buffer<B, T> copy(values.size());
    if (!copy.empty()) B::upload(copy.data(), values.data(), values.bytes());
    return copy;
  }
}

}  // namespace septa
