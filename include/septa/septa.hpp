#pragma once
// Septa's kernels and linear solvers, on the caller's arrays. It needs C++17, and no CUDA header.
// See docs/library.md. Within a major version, what is here neither changes nor goes.

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct CUstream_st;  // a cudaStream_t points to this

#pragma GCC visibility push(default)

namespace septa {
inline namespace v1 {

namespace detail {

/// Structs below hold strings and vectors. A program that lays those out otherwise than the library
/// does (libc++, _GLIBCXX_DEBUG, _GLIBCXX_USE_CXX11_ABI=0) asks for another name, and fails to
/// link.
void needs_same_standard_library(const std::string* text, const std::vector<int>* list);
[[gnu::used]] constexpr auto link_check = &needs_same_standard_library;

}  // namespace detail

/// Every failure that is not a lack of host memory.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    input,      ///< an argument makes no sense
    numerical,  ///< a matrix is singular, or a solve did not converge
    resource    ///< there is no GPU, or it failed or is out of memory
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// Such as "0.1.0".
const char* version();
/// True if the library was built with CUDA, and has code for the current device.
bool gpu_available();

/// Where the arrays of a call lie, and where it runs. Work on a GPU is queued on the stream.
struct Executor {
  bool on_gpu = false;
  CUstream_st* stream = nullptr;

  static Executor cpu() { return {}; }
  static Executor gpu(CUstream_st* queue = nullptr) { return {true, queue}; }
};

// Tridiagonal and bidiagonal systems

/// Row i of line (j, k) is entry i × stride + j × spacing[0] + k × spacing[1] of an array.
struct LineLayout {
  std::int64_t length = 0;
  std::int64_t stride = 1;
  std::array<std::int64_t, 2> count{1, 1};
  std::array<std::int64_t, 2> spacing{0, 0};
  bool periodic = false;
};

/// Row i is lower[i] x[i-1] + centre[i] x[i] + upper[i] x[i+1]. A null `lower` or `upper`
/// stands for zeros. Unless the line is periodic, its first `lower` and last `upper` are ignored.
template <class T>
struct ThreeDiagonals {
  const T* lower = nullptr;
  const T* centre = nullptr;
  const T* upper = nullptr;
  /// All lines have one matrix, of `length` consecutive rows. Otherwise it is laid out as x is.
  bool shared = false;
  /// The caller vouches for diagonal dominance or definiteness, which saves a pass over the matrix
  /// and a wait for the GPU. Otherwise the solver checks, and pivots if it must.
  bool dominant = false;
};

/// The sum high + low, good to about 31 digits.
struct alignas(16) TwoDoubles {
  double high = 0;
  double low = 0;
};

/// For float, double and TwoDoubles. x may be b.
template <class T>
void solve_tridiagonal(Executor where, const LineLayout& lines, const ThreeDiagonals<T>& matrix,
                       const T* b, T* x);

// Block stencils

/// A dense block at each point of a stencil. In a vector, a cell's unknowns lie together, and
/// cells run along x first. Blocks that reach past a side that is not periodic are never read.
struct BlockLayout {
  std::array<int, 3> cells{1, 1, 1};
  int block = 1;                           ///< unknowns a cell, up to 8
  std::vector<std::array<int, 3>> points;  ///< offsets of -1, 0 or 1 along each axis
  std::array<bool, 3> periodic{};

  std::int64_t value_count() const;
  /// Where the entry is that ties a row to unknown `column` of the cell at a point:
  /// (point × block + column) × pitch + row, where the pitch is the number of rows rounded up to a
  /// multiple of 32.
  std::int64_t place(int point, int column, std::int64_t row) const;
};

/// y = A x, for float and double; y must not overlap x.
template <class T>
void multiply(Executor where, const BlockLayout& layout, const T* values, const T* x, T* y);

// Any square matrix

/// Compressed rows, counted from 0. Columns may come in any order, but only once in a row.
struct Csr {
  int rows = 0;
  const int* start = nullptr;  ///< rows + 1 entries
  const int* column = nullptr;
  const double* value = nullptr;
};

enum class TriangleDiagonal { stored, unit };

/// These ignore the other triangle, and need no analysis. x must not overlap b. A zero pivot gives
/// results that are not finite. Indices are trusted, except that a start[0] other than 0 throws on
/// the CPU and gives NaN on a GPU.
void solve_lower(Executor where, const Csr& matrix, const double* b, double* x,
                 TriangleDiagonal diagonal = TriangleDiagonal::stored);
void solve_upper(Executor where, const Csr& matrix, const double* b, double* x,
                 TriangleDiagonal diagonal = TriangleDiagonal::stored);

// Solvers

/// A matrix of 3, 5 or 7 points. Each array has one value for each cell, with x running fastest.
/// Entries that reach past a side that is not periodic are ignored.
struct StarStencil {
  std::array<int, 3> cells{1, 1, 1};
  const double* centre = nullptr;
  /// For the cell before along each axis. An axis of one cell needs none.
  std::array<const double*, 3> lower{};
  /// For the cell after. All null for a symmetric matrix.
  std::array<const double*, 3> upper{};
  std::array<bool, 3> periodic{};
};

struct SolverOptions {
  double tolerance = 1e-8;  ///< on ‖b − Ax‖/‖b‖
  int max_iterations = 10000;
  /// The names are those of `septa solve`.
  std::string method = "auto";
  std::string preconditioner = "auto";
};

struct SolverReport {
  std::string method;
  std::string preconditioner;
  int iterations = 0;
  double residual = 0;             ///< ‖b − Ax‖/‖b‖, recomputed from x
  std::vector<std::string> notes;  ///< hand-overs, shifts, convergence at round-off
};

/// Copies a matrix, chooses a method, and solves for any number of right-hand sides.
class Solver {
 public:
  Solver(Executor where, const Csr& matrix, const SolverOptions& options = {});
  Solver(Executor where, const StarStencil& matrix, const SolverOptions& options = {});
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// Starts from zero; x may be b. Throws, and leaves x as it was, unless it converges. Where
  /// rounding alone keeps the residual above the tolerance, but below 10⁻³, it returns with a note.
  SolverReport solve(const double* b, double* x);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace v1
}  // namespace septa

#pragma GCC visibility pop
