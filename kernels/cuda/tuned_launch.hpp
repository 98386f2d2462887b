#pragma once

#include <cstddef>

#include "kernels/box.hpp"

struct CUevent_st;

namespace septa {

/// How a block of threads covers cells, where the range is large enough to allow it.
struct BlockShape {
  int threads = 256;
  int width = 64;  ///< along x
  int layers = 1;  ///< along z

  bool operator==(const BlockShape&) const = default;
};

namespace cuda {

/// Lives around one launch of a loop over independent cells, whose result no shape can change. It
/// picks the shape and may time the launch, but never repeats one or waits for the device.
class TunedLaunch {
 public:
  TunedLaunch(const char* name, const void* kernel, std::size_t body_bytes, const Box& cells);
  TunedLaunch(const TunedLaunch&) = delete;
  TunedLaunch& operator=(const TunedLaunch&) = delete;
  ~TunedLaunch();

  BlockShape shape() const { return shape_; }

 private:
  BlockShape shape_;
  CUevent_st* end_ = nullptr;
};

}  // namespace cuda
}  // namespace septa
