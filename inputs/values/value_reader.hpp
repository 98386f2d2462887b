#pragma once

#include <optional>
#include <string>

#include "grid/grid.hpp"
#include "inputs/case.hpp"
#include "inputs/files/field_file.hpp"
#include "inputs/values/expression.hpp"
#include "inputs/yaml/entry.hpp"

namespace septa::inputs {

enum class Range { any, not_negative, positive };

/// What a key allows its field value to be.
struct ValueRules {
  Range range = Range::any;
  bool in_space = true;
  bool in_time = true;
  bool of_scalars = false;
  bool of_flow = false;            ///< it may name p, strain_rate and the velocity
  std::optional<int> side{};       ///< a file may cover just this side
  std::optional<int> component{};  ///< the array to take from a file that holds x, y and z
  FaceUse faces = FaceUse::none;
  Sampling sampling = Sampling::mean;
};

/// Reads numbers, points and field values, in the light of what the case has said so far.
class ValueReader {
 public:
  /// Relative paths start from `folder`.
  ValueReader(std::string folder, bool transient, FieldFiles files, Alterations alterations = {})
      : folder_(std::move(folder)),
        transient_(transient),
        files_(std::move(files)),
        alterations_(std::move(alterations)) {}

  ExpressionCompiler& expressions() { return expressions_; }
  /// Points and field values can be read only after this. If the grid has been coarsened, arrays
  /// and numbered cells belong to the `written` one.
  void set_grid(const Grid& grid, std::optional<Grid> written = {});
  const Alterations& alterations() const { return alterations_; }
  const Grid& grid() const { return *grid_; }
  const Grid& written_grid() const { return written_grid_ ? *written_grid_ : *grid_; }
  /// The number of p. The strain rate follows it.
  void set_pressure_variable(int number) { pressure_variable_ = number; }
  /// From now on, all values that may name scalars may name p.
  void allow_pressure() { allows_pressure_ = true; }
  int dimensions() const { return grid_->dimensions; }

  /// A finite number, or an expression that gives one.
  double number(const Entry& entry, Range range = Range::any);
  Index whole_number(const Entry& entry, Index least, Index most);
  /// A position on one axis of the grid.
  double coordinate(const Entry& entry, int axis);
  /// A point in the grid. Unused axes get 0.
  Point point(const Entry& entry);

  /// The cell that holds this one of the written grid.
  Int3 cell_for(Int3 written) const;
  /// The elevations of the grid's base and top at a point.
  std::array<double, 2> column_at(Point point) const;

  FieldValue field(const Entry& entry, const ValueRules& rules = {});
  /// A field value that holds wherever it is not 0.
  FieldValue condition(const Entry& entry, ValueRules rules = {});
  /// One smooth field value for each axis.
  std::array<FieldValue, 3> vector(const Entry& entry, const ValueRules& rules = {});
  /// "[0, 0]" on a 2-D grid: the default of a vector.
  std::string zeros() const;
  /// Finds the file that `entry` names, and writes its absolute path back.
  std::string resolve_path(const Entry& entry);
  /// Each file that the case has named so far, followed by those that it includes.
  std::map<std::string, Words> data_files() const;

 private:
  double elevation(const Entry& entry, Point column);
  FieldValue expression(const Entry& entry, const ValueRules& rules);
  FieldValue zones(const Entry& entry, const ValueRules& rules);
  FieldValue series(const Entry& entry, const ValueRules& rules);
  FieldValue file(const Entry& entry, const ValueRules& rules);
  /// The arrays of one file: one for each of `times`, or for 0 a single one.
  FileArray load(const Section& section, const Entry& name, const ValueRules& rules, Index times);
  /// Data for the grid as it is written, on the coarsened one.
  Cells coarsened(const Cells& data, ArrayRequest request);
  /// Rows of times and field values as one, by the keys `interpolate` and `repeat`.
  FieldValue in_time(const Section& section, std::vector<double> times,
                     std::vector<FieldValue> values);
  std::vector<double> rising_times(const std::vector<Entry>& entries);
  void check_dependence(const Entry& entry, const FieldValue& value, const ValueRules& rules) const;

  std::string folder_;
  bool transient_;
  int pressure_variable_ = -1;
  bool allows_pressure_ = false;
  const Grid* grid_ = nullptr;
  ExpressionCompiler expressions_;
  FieldFiles files_;
  Alterations alterations_;
  std::optional<Grid> written_grid_;  ///< if it has been coarsened
  std::map<Cells, Cells> coarsened_;
  Words paths_;
};

/// The rule that `value` breaks, such as "must be positive."; null if it breaks none.
const char* broken_rule(double value, Range range);

}  // namespace septa::inputs
