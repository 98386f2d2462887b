#pragma once
// What a Krylov method needs to know. Vectors are fields of the operator's subdomain, whose halos
// any of these calls may fill; a `dot` points to device memory.

#include <string>

#include "kernels/subdomain.hpp"

namespace septa {

template <class B>
class Operator {
 public:
  virtual ~Operator() = default;
  /// y = A x and, unless `dot` is null, w·y.
  virtual void apply(double* x, double* y, const double* w, double* dot) const = 0;
};

/// The operator of a StencilMatrix or a CsrMatrix.
template <class B, class Matrix>
class MatrixOperator final : public Operator<B> {
 public:
  explicit MatrixOperator(const Matrix& matrix) : matrix_(matrix) {}
  void apply(double* x, double* y, const double* w, double* dot) const override {
    matrix_.multiply_dot(x, y, w, dot);
  }

 private:
  const Matrix& matrix_;
};

/// Terms beside a stencil, such as the low-rank ones of wells. Preconditioners do not see them.
template <class B>
class Border {
 public:
  virtual ~Border() = default;
  virtual bool is_empty() const = 0;
  virtual void add_product(const double* x, double* y) const = 0;
};

template <class B>
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;
  /// Call before the first apply() and whenever the matrix's values change. It allocates nothing,
  /// and returns a remark for the user, usually empty.
  virtual std::string refresh() = 0;
  /// z = M⁻¹ r and, unless `dot` is null, r·z.
  virtual void apply(double* r, double* z, double* dot) = 0;
  /// M⁻¹ as a field if it is diagonal, so that a method can fuse it into its own kernels.
  virtual const double* inverse_diagonal() const { return nullptr; }
};

}  // namespace septa
