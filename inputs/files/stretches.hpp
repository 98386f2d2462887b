#pragma once

#include "kernels/box.hpp"

namespace septa::inputs {

/// The stretches of consecutive places that `part` takes in an array of `whole`, in their order.
class Stretches {
 public:
  Stretches(const Box& whole, const Box& part) : whole_(whole), part_(part), cell_(part.begin) {
    length_ = part.extent(0);
    for (; axis_ < 3 && part.extent(axis_ - 1) == whole.extent(axis_ - 1); ++axis_)
      length_ *= part.extent(axis_);
  }

  bool done() const { return is_done_; }
  Index begin() const { return whole_.packed_index(cell_); }
  Index end() const { return begin() + length_; }

  void next() {
    for (int axis = axis_; axis < 3; ++axis) {
      if (++cell_[axis] < part_.end[axis]) return;
      cell_[axis] = part_.begin[axis];
    }
    is_done_ = true;
  }

 private:
  Box whole_;
  Box part_;
  Int3 cell_;
  int axis_ = 1;  ///< the first along which one stretch follows another
  Index length_ = 0;
  bool is_done_ = part_.empty();
};

}  // namespace septa::inputs
