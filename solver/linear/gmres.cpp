// Flexible GMRES with modified Gram-Schmidt. Each subtraction shares a kernel with the next dot
// product, so column j of a cycle moves about 4 j vectors beside the product and preconditioner.

#include "kernels/global_sum.hpp"
#include "solver/linear/iteration.hpp"

namespace septa {
namespace {

/// The least-squares problem of one cycle, kept triangular by Givens rotations.
struct GmresState {
  SolveProgress* progress = nullptr;
  int restart = 0;
  double* hessenberg = nullptr;  ///< by columns of restart + 1 entries
  double* cosine = nullptr;
  double* sine = nullptr;
  double* rhs = nullptr;        ///< rotated; after close_cycle(), the weights of the directions
  double* remainder = nullptr;  ///< after close_cycle(), the residual in terms of the basis
  int columns = 0;
  double starting_norm = 0;
  double projection = 0;    ///< of the new vector on the last basis vector that it met
  double inverse_norm = 0;  ///< of the new vector; 0 once stopped

  SEPTA_HD double& entry(int row, int column) const {
    return hessenberg[Index{column} * (restart + 1) + row];
  }

  SEPTA_HD void open_cycle(double residual_squared) {
    columns = 0;
    rhs[0] = starting_norm = std::sqrt(residual_squared);
    progress->stopped = progress->stopped || !(residual_squared > progress->target) ||
                        progress->iterations >= progress->limit;
    inverse_norm = progress->stopped ? 0 : 1 / starting_norm;
  }

  SEPTA_HD void add_column(double norm) {
    inverse_norm = 0;
    if (progress->stopped) return;
    const int j = columns;
    for (int i = 0; i < j; ++i) {
      const double upper = entry(i, j);
      entry(i, j) = cosine[i] * upper + sine[i] * entry(i + 1, j);
      entry(i + 1, j) = cosine[i] * entry(i + 1, j) - sine[i] * upper;
    }
    const double pivot = std::hypot(entry(j, j), norm);
    if (!(pivot > 0 && pivot < HUGE_VAL)) {
      progress->count_iteration(rhs[j] * rhs[j], true);
      return;
    }
    cosine[j] = entry(j, j) / pivot;
    sine[j] = norm / pivot;
    entry(j, j) = pivot;
    rhs[j + 1] = -sine[j] * rhs[j];
    rhs[j] *= cosine[j];
    const double residual = std::fabs(rhs[++columns]);
    // A cycle that gains nothing would be repeated exactly.
    const bool stalled = columns == restart && residual > 0.9999 * starting_norm;
    progress->count_iteration(residual * residual, stalled);
    inverse_norm = norm > 0 ? 1 / norm : 0;
  }

  SEPTA_HD void close_cycle() const {
    remainder[columns] = rhs[columns];
    for (int i = columns - 1; i >= 0; --i) {
      remainder[i] = -sine[i] * remainder[i + 1];
      remainder[i + 1] *= cosine[i];
      for (int j = i + 1; j < columns; ++j) rhs[i] -= entry(i, j) * rhs[j];
      rhs[i] /= entry(i, i);
    }
  }
};

template <class B>
class Gmres final : public QueuedMethod<B> {
 public:
  Gmres(const Subdomain& domain, int restart)
      : QueuedMethod<B>(domain),
        restart_(restart),
        basis_((restart + 1) * domain.size),
        directions_(restart * domain.size),
        scalars_(Index{restart + 1} * (restart + 4)),
        state_(1) {}

  int improve(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r, double* x,
              double target, int limit) override {
    const auto row = [&](int n) { return scalars_.data() + Index{n} * (restart_ + 1); };
    const GmresState start{this->progress(), restart_, row(4), row(0), row(1), row(2), row(3)};
    GmresState* state = state_.data();
    run_once(B{}, "gmres_reset", [=] SEPTA_HD() {
      *state = start;
      start.progress->start(target, limit);
    });
    int column = 0;
    // Each column queues other work, so nothing is replayed.
    const int iterations = this->iterate_until_stopped(false, [&] {
      if (column == 0) open_cycle(r);
      preconditioner.apply(basis(column), direction(column), nullptr);
      matrix.apply(direction(column), basis(column + 1), basis(0), &state->projection);
      orthogonalise(column);
      column = (column + 1) % restart_;
      if (column == 0) close_cycle(r, x);
    });
    if (column != 0) close_cycle(r, x);
    return iterations;
  }

  void open_cycle(const double* r) {
    GmresState* state = state_.data();
    global_reduce(
        B{}, "gmres_start", this->domain(),
        [=] SEPTA_HD(Cell cell) { return Sum{{r[cell] * r[cell]}}; },
        [=] SEPTA_HD(const Sum& squares) { state->open_cycle(squares.sum()); });
    normalise(r, basis(0));
  }

  void orthogonalise(int column) {
    GmresState* scalars = state_.data();
    double* fresh = basis(column + 1);
    for (int row = 0; row <= column; ++row) {
      const Latest<B, GmresState> state(scalars);
      const double* met = basis(row);
      const double* next = basis(row + 1);
      const bool last = row == column;
      global_reduce(
          B{}, "gmres_orthogonalise", this->domain(),
          [=] SEPTA_HD(Cell cell) {
            const double value = fresh[cell] - state->projection * met[cell];
            const double partner = last ? value : next[cell];
            fresh[cell] = value;
            return Sum{{value * partner}};
          },
          [=] SEPTA_HD(const Sum& dot) {
            scalars->entry(row, column) = scalars->projection;
            scalars->projection = dot.sum();
            if (last) scalars->add_column(std::sqrt(dot.sum()));
          });
    }
    normalise(fresh, fresh);
  }

  void normalise(const double* from, double* to) {
    const Latest<B, GmresState> state(state_.data());
    for_each_cell(B{}, "gmres_normalise", this->domain(),
                  [=] SEPTA_HD(Cell cell) { to[cell] = state->inverse_norm * from[cell]; });
  }

  /// Waits for the device once, to learn how many of the queued columns count.
  void close_cycle(double* r, double* x) {
    const GmresState* state = state_.data();
    run_once(B{}, "gmres_solve", [=] SEPTA_HD() { state->close_cycle(); });
    const GmresState seen = state_.read(0);
    if (seen.columns == 0) return;
    for (int n = 0; n < seen.columns; ++n) add(seen.rhs + n, direction(n), x);
    B::fill_bytes(r, 0, this->domain().size * sizeof(double));
    for (int n = 0; n <= seen.columns; ++n) add(seen.remainder + n, basis(n), r);
  }

  void add(const double* weight, const double* vector, double* sum) {
    for_each_cell(B{}, "gmres_update", this->domain(),
                  [=] SEPTA_HD(Cell cell) { sum[cell] += *weight * vector[cell]; });
  }

 private:
  double* basis(int n) { return basis_.data() + n * this->domain().size; }
  double* direction(int n) { return directions_.data() + n * this->domain().size; }

  int restart_;
  Buffer<B> basis_;
  Buffer<B> directions_;  ///< the basis, preconditioned
  Buffer<B> scalars_;
  Buffer<B, GmresState> state_;
};

}  // namespace

template <class B>
std::unique_ptr<KrylovMethod<B>> make_gmres(const Subdomain& domain, int restart) {
  return std::make_unique<Gmres<B>>(domain, restart);
}

template std::unique_ptr<KrylovMethod<CompiledBackend>> make_gmres(const Subdomain&, int);

}  // namespace septa
