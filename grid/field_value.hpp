#pragma once

#include <memory>
#include <string>
#include <vector>

#include "grid/interval.hpp"
#include "grid/origin.hpp"

namespace septa {

class Surface;

/// Values against time.
struct Series {
  std::vector<double> times;  ///< strictly increasing, at least one
  std::vector<double> values;
  bool stepwise = false;  ///< each value holds from its own time until the next

  SeriesView view() const {
    return {times.data(), values.data(), static_cast<int>(times.size()), stepwise};
  }
};

/// One value per cell, from a file. A rank asks only for the box that it owns.
class CellData {
 public:
  virtual ~CellData() = default;
  /// The grid's cell counts; for data on one side of the grid, 1 along that side's axis.
  virtual Int3 shape() const = 0;
  /// The values in `box`, x fastest, already scaled and flipped. NaN is passed on.
  virtual std::vector<double> read(const Box& box) const = 0;
  /// Where the value of a cell stands, such as "perm.dat, line 12", for error messages.
  virtual std::string describe(Int3 cell) const = 0;
};

/// A quantity that may vary in space and time. Numbers, expressions, zones, series and files all
/// become one postfix program; zones, for instance, are a chain of Op::select.
struct FieldValue {
  std::vector<Instruction> code{Instruction{}};
  std::vector<Series> series;
  std::vector<std::shared_ptr<const CellData>> data;
  std::vector<std::shared_ptr<const Surface>> surfaces;
  Origin origin;

  FieldValue() = default;
  FieldValue(double constant) : code{{Op::constant, 0, constant}} {}  // NOLINT(*-explicit-*)

  bool uses(Op op) const;
  /// True if it reads this coordinate, by name or through a surface.
  bool uses_coordinate(int axis) const;
  bool varies_in_space() const;
  bool varies_in_time() const { return uses(Op::t); }
  bool follows_scalars() const { return uses(Op::scalar); }
  bool names(int variable) const;
  bool has_switch() const;
  /// True if it can do more than kink.
  bool has_jump() const;
  bool names_a_coordinate() const { return uses(Op::x) || uses(Op::y) || uses(Op::z); }
  bool is_constant() const { return !varies_in_space() && !varies_in_time(); }
  bool is_zero() const { return is_constant() && at({}, 0) == 0; }
  /// True if both hold the same program over the same tables, wherever they were written.
  bool same_as(const FieldValue& other) const;

  /// Evaluates on the host. Cell data is read at `cell`, which is slow: for single points only.
  /// Scalars are NaN here, and no cell is in a solid.
  double at(Point position, double time, Int3 cell = {}) const;
  /// Bounds over a stretch of time, for a value that depends on nothing else.
  Interval during(double from, double to) const;
  /// Runs the program. `load(instruction)` gives the value of each name.
  template <class T, class Load>
  T run_on_host(Load load) const {
    std::vector<SeriesView> tables;
    tables.reserve(series.size());
    for (const Series& table : series) tables.push_back(table.view());
    return run_formula<T>(code.data(), static_cast<int>(code.size()), tables.data(), 0, load);
  }
};

}  // namespace septa
