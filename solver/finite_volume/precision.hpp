#pragma once
// Fields and tables that are stored in either precision, and the choice of a kernel for them.

#include "grid/any_view.hpp"
#include "grid/mesh.hpp"

namespace septa {

/// What a kernel is compiled for.
template <int Dimensions, class Real>
struct Form {};

/// Calls run(a number of the stored type).
template <class Run>
auto with_real(bool is_single, Run run) {
  return is_single ? run(float{}) : run(double{});
}

/// Calls run(a Form).
template <class Run>
auto with_form(int dimensions, bool is_single, Run run) {
  if (is_single) return dimensions == 2 ? run(Form<2, float>{}) : run(Form<3, float>{});
  return dimensions == 2 ? run(Form<2, double>{}) : run(Form<3, double>{});
}

SEPTA_HD inline float larger(float a, float b) { return a > b ? a : b; }

template <class Real>
std::array<Real, 3> rounded(const Point& vector) {
  return {static_cast<Real>(vector[0]), static_cast<Real>(vector[1]), static_cast<Real>(vector[2])};
}

/// to = from, halo included.
template <class B>
void convert(B backend, const Subdomain& domain, AnyValues from, AnyField to);

/// Halfway between the extremes of the unmasked cells.
template <class B>
double middle_of_range(B backend, const Geometry& geometry, CellView<const double> field);

/// A field, zero at first.
template <class B>
struct AnyBuffer {
  Buffer<B> words;
  bool is_single = false;

  AnyBuffer() = default;
  AnyBuffer(Index count, bool single)
      : words(single ? (count + 1) / 2 : count), is_single(single) {}

  AnyField view(double datum = 0) {
    return is_single ? AnyField(reinterpret_cast<float*>(words.data()), datum) : words.data();
  }
};

/// A staggered velocity.
template <class B>
class AnyVelocityBuffer {
 public:
  AnyVelocityBuffer(const Layout& layout, bool is_single) {
    for (int a = 0; a < layout.dimensions; ++a)
      if (is_single) {
        double* all = words_[0].ensure((layout.dimensions * layout.size + 1) / 2);
        fields_[a] = {reinterpret_cast<float*>(all) + a * layout.size, 0};
      } else {
        fields_[a] = words_[a].ensure(layout.size);
      }
  }

  const AnyVelocityFields& fields() { return fields_; }
  AnyVelocity view() const { return fields_; }
  /// Its memory has room for a field of doubles. Afterwards, it holds nonsense until zero().
  double* room() { return words_[0].data(); }

  void zero() {
    for (Buffer<B>& part : words_) part.zero();
  }
  void copy_from(const AnyVelocityBuffer& other) {
    for (int a = 0; a < 3 && !words_[a].empty(); ++a) words_[a].copy_from(other.words_[a].data());
  }

 private:
  std::array<Buffer<B>, 3> words_;
  AnyVelocityFields fields_;
};

/// A short list of numbers, in both precisions.
template <class B>
class RealTable {
 public:
  RealTable() = default;
  explicit RealTable(const std::vector<double>& values)
      : wide_(values), narrow_(std::vector<float>(values.begin(), values.end())) {}

  template <class Real>
  const Real* as() const {
    if constexpr (std::is_same_v<Real, float>)
      return narrow_.data();
    else
      return wide_.data();
  }

 private:
  Buffer<B> wide_;
  Buffer<B, float> narrow_;
};

/// What stencils read of a Geometry, in single precision.
struct SingleGeometry {
  struct Axis {
    const float* width = nullptr;
    const float* spacing = nullptr;
    const float* inverse_width = nullptr;
    const float* inverse_spacing = nullptr;
  };

  Subdomain domain;
  std::array<Axis, 3> axes{};

  SEPTA_HD const Axis& axis(int number) const {
    return number == 0 ? axes[0] : (number == 1 ? axes[1] : axes[2]);
  }
  SEPTA_HD float width(Cell cell, int along) const { return axis(along).width[cell.along(along)]; }
  SEPTA_HD float flat_area(Cell cell, int normal) const {
    return width(cell, (normal + 1) % 3) * width(cell, (normal + 2) % 3);
  }
};

/// The number type of either geometry.
template <class G>
using RealOf = std::conditional_t<std::is_same_v<G, SingleGeometry>, float, double>;

template <class Real>
using GeometryOf = std::conditional_t<std::is_same_v<Real, float>, SingleGeometry, Geometry>;

/// A geometry for kernels of either precision.
struct AnyGeometry {
  Geometry wide;
  SingleGeometry narrow;

  /// Enough for double precision.
  AnyGeometry(const Geometry& geometry) : wide(geometry) {}  // NOLINT(*-explicit-*)

  template <class Real>
  GeometryOf<Real> as() const {
    if constexpr (std::is_same_v<Real, float>)
      return narrow;
    else
      return wide;
  }
};

/// Owns the tables of an AnyGeometry.
template <class B>
class GeometryTables {
 public:
  GeometryTables(const Geometry& geometry, bool is_single) : view_(geometry) {
    view_.narrow.domain = geometry.domain;
    for (int a = 0; a < 3 && is_single; ++a) {
      const auto narrowed = [&](const double* table) {
        constexpr int margin = 2;
        std::vector<double> values(geometry.domain.cells(a) + 2 * margin);
        B::download(values.data(), table - margin, values.size() * sizeof(double));
        return tables_.emplace_back(std::vector<float>(values.begin(), values.end())).data() +
               margin;
      };
      const AxisGeometry& line = geometry.axes[a];
      view_.narrow.axes[a] = {narrowed(line.width), narrowed(line.spacing),
                              narrowed(line.inverse_width), narrowed(line.inverse_spacing)};
    }
  }

  const AnyGeometry& view() const { return view_; }

 private:
  AnyGeometry view_;
  std::vector<Buffer<B, float>> tables_;
};

}  // namespace septa
