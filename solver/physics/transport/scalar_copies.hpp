#pragma once

#include "solver/finite_volume/precision.hpp"
#include "solver/problem/archive.hpp"

namespace septa {

/// The copies of a scalar that its stages use; see scalar_stages.hpp. In single precision they are
/// departures from a datum in the middle of its range, so 300 K ± 0.01 keeps all its digits.
template <class B>
class ScalarCopies {
 public:
  /// Keeps a reference to the mesh. `initial` stays where it is, as wide(0).
  ScalarCopies(const Mesh<B>& mesh, bool is_single, Buffer<B> initial);

  bool is_single() const { return copies_[0].is_single; }
  AnyField operator[](int copy) { return copies_[copy].view(datum_); }
  void make_room_for_nine_stages() { copies_[3] = {mesh_.domain().size, is_single()}; }
  void swap_first_two() { std::swap(copies_[0], copies_[1]); }

  /// For code that knows only doubles: the values themselves, or a copy of them as they are now.
  CellView<double> wide(int copy);
  /// The buffer of wide(0).
  Buffer<B>& wide_present() { return is_single() ? widened_[0] : copies_[0].words; }
  /// Takes the values of wide(0), and a datum to suit them.
  void take_back();
  /// Between steps: moves a datum that the present values have left behind, and returns true if so.
  bool follow_range(double lowest, double highest);
  void free_wide_copies() { widened_ = {}; }

  /// After the values themselves have been loaded.
  void archive(const ArchiveGroup& state);

 private:
  const Mesh<B>& mesh_;
  std::array<AnyBuffer<B>, 4> copies_;
  std::array<Buffer<B>, 4> widened_;
  double datum_ = 0;
};

}  // namespace septa
