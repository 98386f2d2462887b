#pragma once

#include <string>

#include "grid/field_value.hpp"
#include "grid/formula_view.hpp"
#include "grid/program.hpp"

namespace septa {

/// What a sampled value must be, beside finite. An unchecked one need not even be that.
enum class Rule { any, not_negative, positive, unchecked };

/// Amounts, such as sources and capacities, are means over cells and faces; see mean_over_cell().
/// Both kinds come from a hidden cell's donor. A state or a force keeps to the cell's own centre if
/// it can, so that what is level stays level.
enum class Taken { at_centre, as_mean, as_state };

/// How a value varies within a stretch of time, over all its places.
struct Variation {
  double roughness = 0;        ///< as of an Interval
  bool hides_a_pulse = false;  ///< somewhere it switches on and off between the two ends
};

/// Blocks of cells over which a formula is known to be smooth, so that their cells need no bounds.
struct CalmTiles {
  static constexpr int edge = 8;
  Box cells{};  ///< empty if nothing is known
  Range tiles{};
  const double* flags = nullptr;

  SEPTA_HD bool hold(Cell cell) const {
    return cells.contains(cell.ijk()) &&
           flags[tiles.cell(cell.i / edge, cell.j / edge, cell.k / edge)] != 0;
  }
};

/// Evaluates a FieldValue in the back end's memory. A value that breaks its rule is refused with
/// its origin and place; one that stops being finite after the start is a NumericalError.
template <class B>
class Sampler {
 public:
  /// Keeps references to `geometry` and `variables`.
  Sampler(const Geometry& geometry, FieldValue value, Rule rule = Rule::any,
          const Variables* variables = nullptr, Taken taken = Taken::at_centre);

  const FieldValue& value() const { return value_; }
  bool varies_in_time() const { return varies_in_time_; }
  /// For other kernels, at one time and until the next call. `more` follow the Variables.
  FormulaView view(double time, const std::vector<Variable>& more = {}) const;
  /// The axes of a cell over which a mean can differ from the value at the centre.
  unsigned spans() const { return spans_; }
  /// For mean_over_cell(): more for a value that is sampled only once.
  int open_pieces() const { return varies_in_time_ || value_.follows_scalars() ? 24 : 256; }

  /// In the cells of the interior. Masked cells get 0, whatever the value is there.
  void at_cells(double time, double* field) const;
  /// At the centres of all faces normal to an axis. Data at the cell centres is interpolated to
  /// them, and faces of masked cells get 0.
  void at_faces(int axis, double time, double* field) const;
  /// On one side of each cell, and on the cell's own side of any jump there.
  void at_sides(int side, double* field) const;
  /// values[n] at locations[n], for each n where `wanted` is null or not 0.
  void at_locations(const Location* locations, int count, double time, double* values,
                    const double* wanted = nullptr) const;
  /// At those locations or, with a negative count, in the cells. All ranks call it together.
  Variation variation(const Location* locations, int count, double from, double to) const;
  /// Those without a switch, and no rougher than this, within two cells and a stretch of time. They
  /// are valid until the next call.
  CalmTiles calm_tiles(double from, double to, double roughness) const;

 private:
  template <class Where>
  void sample(const Range& range, Where places, double time, double* values) const;

  const Geometry* geometry_;
  const Variables* variables_;
  FieldValue value_;
  Rule rule_;
  bool prefers_own_;
  unsigned spans_ = 0;
  unsigned coarse_axes_ = 0;
  bool varies_in_time_;
  FormulaView whole_;
  Buffer<B, Instruction> code_;
  mutable Buffer<B, Instruction> code_at_time_;
  mutable Buffer<B, Variable> named_;
  mutable Buffer<B> tile_flags_;
  std::vector<Buffer<B>> tables_;
  Buffer<B, SeriesView> series_;
  Buffer<B, CellDataView> data_;
  Buffer<B, SurfaceView> surfaces_;
  // Copies for a GPU; the CPU reads each Surface itself.
  std::vector<Buffer<B, Point>> surface_vertices_;
  std::vector<Buffer<B, Int3>> surface_triangles_;
  std::vector<Buffer<B, SurfaceNode>> surface_nodes_;
  // Of a product f(x) g(t), whose means over the cells are taken once:
  mutable Buffer<B> profile_;
  std::optional<Factors> factors_;
};

/// "(0.5, 2)": as many coordinates as the grid has.
std::string format_point(Point point, int dimensions);

/// Throws the error for a value that breaks its rule. `cell` is a position in the whole grid.
[[noreturn]] void reject_value(const FieldValue& value, Rule rule, double found,
                               const std::string& point, Int3 cell, double time);

}  // namespace septa
