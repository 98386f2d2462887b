#include "solver/physics/transport/scalar_copies.hpp"

#include "kernels/instantiate.hpp"

namespace septa {

template <class B>
ScalarCopies<B>::ScalarCopies(const Mesh<B>& mesh, bool is_single, Buffer<B> initial)
    : mesh_(mesh) {
  for (int copy = is_single ? 0 : 1; copy < 3; ++copy)
    copies_[copy] = {mesh.domain().size, is_single};
  wide_present() = std::move(initial);
  if (is_single) take_back();
}

template <class B>
CellView<double> ScalarCopies<B>::wide(int copy) {
  if (!is_single()) return copies_[copy].words.data();
  double* values = widened_[copy].ensure(mesh_.domain().size);
  convert(B{}, mesh_.domain(), (*this)[copy], values);
  return values;
}

/// The datum is itself a float, so that masked cells still hold zeros.
template <class B>
void ScalarCopies<B>::take_back() {
  datum_ = static_cast<float>(middle_of_range(B{}, mesh_.geometry(), widened_[0].data()));
  convert(B{}, mesh_.domain(), widened_[0].data(), (*this)[0]);
}

template <class B>
bool ScalarCopies<B>::follow_range(double lowest, double highest) {
  const double middle = static_cast<float>((lowest + highest) / 2);
  if (!is_single() || !(std::abs(middle - datum_) > highest - lowest)) return false;
  for (const int copy : {0, 1})
    convert(B{}, mesh_.domain(), (*this)[copy], copies_[copy].view(middle));
  datum_ = middle;
  return true;
}

/// Adding the datum may round a small departure, so that is kept too.
template <class B>
void ScalarCopies<B>::archive(const ArchiveGroup& state) {
  if (!is_single() || !state.takes("departure")) return;
  state.keep("datum", datum_);
  double* departures = widened_[0].ensure(mesh_.domain().size);
  convert(B{}, mesh_.domain(), copies_[0].view(), departures);
  state.keep_cells(B{}, "departure", mesh_.domain(), departures);
  convert(B{}, mesh_.domain(), departures, copies_[0].view());
  wide(0);
}

SEPTA_INSTANTIATE_CLASS(ScalarCopies)

}  // namespace septa
