#pragma once
// What a Krylov method needs to know. Vectors are fields of the operator's subdomain, whose halos
// any of these calls may fill; a `dot` points to device memory.
//
// A call is *replayable* if, on one rank, it only queues kernels, fills and copies on the device,
// and queues the same ones with the same arguments each time that it is given the same pointers
// during a solve. A GPU may then record one call and replay it, without running the host's part
// again. A call that reads a result, counts on the host, or uses cuFFT or cuBLAS is not.

#include <string>
#include <type_traits>

#include "kernels/subdomain.hpp"

namespace septa {

template <class B>
class StencilMatrix;

template <class B>
class Operator {
 public:
  virtual ~Operator() = default;
  /// y = A x and, unless `dot` is null, w·y.
  virtual void apply(double* x, double* y, const double* w, double* dot) const = 0;
  virtual bool is_replayable() const { return false; }
  /// The matrix, if it is a stencil and nothing more, so that a method can fuse its product.
  virtual const StencilMatrix<B>* stencil() const { return nullptr; }
};

/// The operator of a StencilMatrix or a CsrMatrix.
template <class B, class Matrix>
class MatrixOperator final : public Operator<B> {
 public:
  explicit MatrixOperator(const Matrix& matrix) : matrix_(matrix) {}
  void apply(double* x, double* y, const double* w, double* dot) const override {
    matrix_.multiply_dot(x, y, w, dot);
  }
  bool is_replayable() const override { return true; }
  const StencilMatrix<B>* stencil() const override {
    if constexpr (std::is_same_v<Matrix, StencilMatrix<B>>)
      return &matrix_;
    else
      return nullptr;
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
  virtual bool is_replayable() const { return false; }
};

template <class B>
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;
  /// Call before the first apply() and whenever the matrix's values change. As a rule only the
  /// first call allocates. Returns a remark for the user, usually empty.
  virtual std::string refresh() = 0;
  /// z = M⁻¹ r and, unless `dot` is null, r·z.
  virtual void apply(double* r, double* z, double* dot) = 0;
  /// M⁻¹ as a field if it is diagonal, so that a method can fuse it into its own kernels.
  virtual const double* inverse_diagonal() const { return nullptr; }
  virtual bool is_identity() const { return false; }
  virtual bool is_replayable() const { return false; }
};

}  // namespace septa
