#pragma once
// Hands the systems that a simulation solves to whoever wants them for another solver.

#include "kernels/sparse_matrix.hpp"
#include "solver/linear/operator.hpp"

namespace septa {

/// Rows run over the unknowns of a cell first, then along x, y and z.
struct LinearSystem {
  SparseMatrix matrix;
  std::vector<double> rhs;
};

/// While one of these exists, each CheckedSolver gives it the first system that it has to solve.
class SystemSink {
 public:
  SystemSink() : outer_(std::exchange(slot(), this)) {}
  SystemSink(const SystemSink&) = delete;
  SystemSink& operator=(const SystemSink&) = delete;
  virtual ~SystemSink() { slot() = outer_; }

  static SystemSink* active() { return slot(); }

  /// Comes before the solve, which may fail. Returns a remark for the user.
  virtual std::string take_system(LinearSystem system) = 0;
  /// Of the last system taken.
  virtual void take_solution(std::vector<double> x) = 0;

 private:
  static SystemSink*& slot() {
    static SystemSink* sink = nullptr;
    return sink;
  }

  SystemSink* outer_;
};

template <class B>
struct SystemExport {
  /// Reads the entries off products with sums of unit vectors, so it knows no storage format. The
  /// operator must reach no further than the halo, except through its `border`, which may be null.
  /// One rank only. Throws std::logic_error unless the result multiplies as the operator does.
  static LinearSystem read(const Subdomain& rows, const Operator<B>& matrix,
                           const Border<B>* border, const double* rhs);
  /// The interior of a field, without gaps.
  static std::vector<double> packed(const Subdomain& rows, const double* field);
};

}  // namespace septa
