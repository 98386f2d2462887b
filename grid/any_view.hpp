#pragma once
// Fields in either precision. Kernels that visit every cell are compiled for each, and take the
// stored type with as(). All others are compiled once, and read and write doubles through these.

#include "grid/field_view.hpp"

namespace septa {

/// T is double or const double. In single precision, values are stored less a datum.
template <class T>
class AnyView {
 public:
  template <class Real>
  using Stored = std::conditional_t<std::is_const_v<T>, const Real, Real>;

  AnyView() = default;
  SEPTA_HD AnyView(Stored<float>* departures, double datum) : narrow_(departures), datum_(datum) {}
  // NOLINTBEGIN(*-explicit-*)
  SEPTA_HD AnyView(T* values) : wide_(values) {}
  template <class Other, Staggering Where,
            class = std::enable_if_t<std::is_convertible_v<Other*, T*>>>
  SEPTA_HD AnyView(FieldView<Other, Where> field) : wide_(field.data()) {}
  template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  SEPTA_HD AnyView(const AnyView<Mutable>& field)
      : wide_(field.template as<double>()),
        narrow_(field.template as<float>()),
        datum_(field.datum()) {}
  // NOLINTEND(*-explicit-*)

  SEPTA_HD bool is_single() const { return narrow_.data() != nullptr; }
  SEPTA_HD bool operator==(std::nullptr_t) const { return !is_single() && wide_.data() == nullptr; }
  SEPTA_HD double datum() const { return datum_; }
  /// What is stored; null if that has the other type.
  template <class Real>
  SEPTA_HD Stored<Real>* as() const {
    if constexpr (std::is_same_v<Real, float>)
      return narrow_.data();
    else
      return wide_.data();
  }

  SEPTA_HD double operator[](Index place) const {
    return is_single() ? datum_ + narrow_[place] : wide_[place];
  }
  SEPTA_HD void set(Index place, double value) const {
    if (is_single())
      narrow_[place] = static_cast<float>(value - datum_);
    else
      wide_[place] = value;
  }
  SEPTA_HD void add(Index place, double change) const {
    if (is_single())
      narrow_[place] += static_cast<float>(change);
    else
      wide_[place] += change;
  }

 private:
  CellView<T> wide_{};
  CellView<Stored<float>> narrow_{};
  double datum_ = 0;
};

using AnyValues = AnyView<const double>;
using AnyField = AnyView<double>;

/// Those of a vector on the faces.
template <class T>
struct AnyComponents : std::array<AnyView<T>, 3> {
  AnyComponents() = default;
  template <class View, class = std::enable_if_t<std::is_convertible_v<View, AnyView<T>>>>
  SEPTA_HD AnyComponents(const std::array<View, 3>& u)  // NOLINT(*-explicit-*)
      : std::array<AnyView<T>, 3>{u[0], u[1], u[2]} {}

  bool is_single() const { return (*this)[0].is_single(); }
  template <class Real>
  std::array<FaceView<typename AnyView<T>::template Stored<Real>>, 3> as() const {
    return {(*this)[0].template as<Real>(), (*this)[1].template as<Real>(),
            (*this)[2].template as<Real>()};
  }
};

using AnyVelocity = AnyComponents<const double>;
using AnyVelocityFields = AnyComponents<double>;

/// For an exchange of halos. The first is not null, and all have one precision.
inline FieldSet field_set(const std::array<AnyField, 4>& fields) {
  FieldSet set;
  if (fields[0].is_single()) set.value_bytes = sizeof(float);
  std::ranges::transform(fields, set.fields.begin(), [](const AnyField& field) -> void* {
    if (field.is_single()) return field.as<float>();
    return field.as<double>();
  });
  return set;
}

template <class B, class T>
void fill_halo(B /*backend*/, const Subdomain& domain, const AnyView<T>& field) {
  Halos<B>::fill(domain, field_set({field}));
}

}  // namespace septa
