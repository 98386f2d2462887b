#include <unistd.h>

#include <fstream>

#include "kernels/shape_tuner.hpp"
#include "solver/linear/blend.hpp"
#include "tests/outputs/scratch_folder.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

namespace septa::testing {
namespace {

constexpr int launches_to_decide =
    ShapeTuner::untimed_launches + ShapeTuner::trials_of_each * block_shapes.size();

/// The winner, for a kernel whose work has a period of three launches.
int tune(ShapeTuner& tuner, const std::string& work, int fastest, double its_time) {
  for (int n = 0; n < launches_to_decide; ++n)
    if (const auto [shape, is_trial] = tuner.choose(work); is_trial)
      tuner.report(work, shape, (1 + n % 3) * (shape == fastest ? its_time : 1));
  const ShapeTuner::Choice choice = tuner.choose(work);
  CHECK(!choice.is_trial);
  return choice.shape;
}

}  // namespace

TEST_CASE("the tuner keeps the fastest shape, or the default if none is clearly faster") {
  ShapeTuner tuner({});
  CHECK(tune(tuner, "a", 4, 0.9) == 4);
  CHECK(tune(tuner, "b", 6, 0.5) == 6);
  CHECK(tune(tuner, "c", 2, 0.999) == 0);
}

TEST_CASE("the tuner's cache serves later runs, and damage to it is harmless") {
  const ScratchFolder scratch;
  const std::filesystem::path file = scratch / "septa" / "shapes.txt";
  ShapeTuner first(file);
  tune(first, "a", 3, 0.9);
  std::ofstream(file, std::ios::app) << "b 4096 64 1\n\xff\xfe\nc 256 12";
  ShapeTuner second(file);
  CHECK(second.choose("a").shape == 3);
  CHECK(tune(second, "b", 5, 0.9) == 5);
  CHECK(tune(second, "c", 1, 0.9) == 1);
  ShapeTuner unwritable(file / "below a file");
  CHECK(tune(unwritable, "a", 2, 0.9) == 2);
}

TEST_CASE("each device has a cache of its own") {
  if (shape_cache_for("").empty()) return;  // the user has no home folder
  CHECK(shape_cache_for("NVIDIA H100/a").filename() == "launch-shapes-NVIDIA-H100-a.txt");
}

#ifdef SEPTA_HAS_CUDA

TEST_CASE_TEMPLATE("every launch shape visits every cell once", B, Cuda) {
  // Large enough to be tuned. The process's number makes the sizes new to any cache.
  const int odd = 1 + getpid() % 499;
  for (const Int3 cells :
       {Int3{263 + odd, 131, 127}, {2051, 2047 + odd, 1}, {3, 1201 + odd, 1171}}) {
    const Range range = Range::packed({{}, cells});
    const Buffer<B> ones(Vector(range.box.size(), 1));
    const Buffer<B> zeros(ones.size());
    Buffer<B> count(ones.size());
    // Adds (ones − count) − (zeros − count), which is exactly 1.
    const Blend step{count.data(), {{{1, ones.data()}, {-1, zeros.data()}}}};
    for (int n = 0; n < launches_to_decide; ++n) Blends<B>::store(range, step, count.data());
    const Vector visits = count.to_host();
    CHECK(std::ranges::count(visits, launches_to_decide) == ones.size());
  }
}

#endif

}  // namespace septa::testing
