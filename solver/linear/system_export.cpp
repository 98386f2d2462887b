#include "solver/linear/system_export.hpp"

#include <climits>
#include <cmath>
#include <numeric>
#include <random>

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

/// Colours positions along an axis so that none has two of one colour within its reach (Curtis,
/// Powell and Reid, 1974). Those left over at the end of a ring have colours of their own.
struct AxisColours {
  int count;
  int reach;
  bool periodic;
  int period = std::min(2 * reach + 1, count);
  int regular = periodic ? count / period * period : count;

  int colours() const { return period + count - regular; }
  int colour_of(int position) const {
    return position < regular ? position % period : period + position - regular;
  }
  /// The position of that colour within reach, or -1.
  int near(int position, int colour) const {
    for (int by = -reach; by <= reach; ++by) {
      const int other = periodic ? ((position + by) % count + count) % count : position + by;
      if (other >= 0 && other < count && colour_of(other) == colour) return other;
    }
    return -1;
  }
};

struct Entry {
  int row;
  int column;
  double value;
};

SparseMatrix compress(int rows, std::vector<Entry> entries) {
  if (entries.size() > INT_MAX) throw InputError("its matrix has too many entries to export");
  std::ranges::sort(entries, {},
                    [](const Entry& entry) { return std::pair(entry.row, entry.column); });
  SparseMatrix matrix{rows, rows, std::vector<int>(rows + 1), {}, {}};
  for (const auto& [row, column, value] : entries) {
    ++matrix.start[row + 1];
    matrix.column.push_back(column);
    matrix.value.push_back(value);
  }
  std::partial_sum(matrix.start.begin(), matrix.start.end(), matrix.start.begin());
  return matrix;
}

template <class B>
class Prober {
 public:
  Prober(const Subdomain& rows, const Operator<B>& matrix)
      : rows_(rows),
        matrix_(matrix),
        count_(static_cast<int>(rows.box.size())),
        generic_(count_),
        x_(rows.size),
        y_(rows.size) {
    std::mt19937 engine(1);
    std::uniform_real_distribution<double> draw(1, 2);
    for (double& value : generic_) value = draw(engine);
  }

  /// Entries between cells far apart, as along a well, spoil the rows that hold them. Their columns
  /// are then left out of the colours, and read one by one.
  SparseMatrix read(const Border<B>* border) {
    SparseMatrix matrix = compress(count_, read_by_colours({}));
    const std::vector<double> spoilt = mark_wrong_rows(matrix, 1e-13);
    if (border != nullptr && std::ranges::max(spoilt) > 0) {
      std::vector<int> columns;
      find_columns({*border, field_of(generic_), field_of(spoilt)}, 0, count_, columns);
      std::vector<Entry> entries = read_by_colours(columns);
      for (const int column : columns) read_column(column, entries);
      matrix = compress(count_, std::move(entries));
    }
    if (std::ranges::max(mark_wrong_rows(matrix, 1e-11)) > 0)
      throw std::logic_error("an exported matrix differs from its operator");
    return matrix;
  }

 private:
  Int3 position_of(int row) const {
    return {row % rows_.cells(0), row / rows_.cells(0) % rows_.cells(1),
            row / rows_.cells(0) / rows_.cells(1)};
  }

  Buffer<B> field_of(const std::vector<double>& values) const {
    std::vector<double> field(rows_.size);
    for (int row = 0; row < count_; ++row) field[rows_.cell(position_of(row))] = values[row];
    return Buffer<B>(field);
  }

  std::vector<double> product(const std::vector<double>& x) {
    matrix_.apply(field_of(x).data(), y_.data(), nullptr, nullptr);
    return SystemExport<B>::packed(rows_, y_.data());
  }

  struct Search {
    const Border<B>& border;
    Buffer<B> generic;
    Buffer<B> wanted_rows;
  };

  /// The columns from `begin` up to `end` that the border ties to the wanted rows, by bisection.
  void find_columns(const Search& search, int begin, int end, std::vector<int>& found) {
    const Index first = rows_.cell(position_of(begin));
    const Index last = rows_.cell(position_of(end - 1));
    x_.zero();
    y_.zero();
    B::copy(x_.data() + first, search.generic.data() + first, (last - first + 1) * sizeof(double));
    search.border.add_product(x_.data(), y_.data());
    Vectors<B>::dot(rows_, search.wanted_rows.data(), y_.data(), sum_.data());
    if (sum_.read(0) == 0) return;
    if (end - begin == 1) return found.push_back(begin);
    find_columns(search, begin, std::midpoint(begin, end), found);
    find_columns(search, std::midpoint(begin, end), end, found);
  }

  void read_column(int column, std::vector<Entry>& entries) {
    std::vector<double> unit(count_);
    unit[column] = 1;
    const std::vector<double> values = product(unit);
    for (int row = 0; row < count_; ++row)
      if (values[row] != 0) entries.push_back({row, column, values[row]});
  }

  std::vector<Entry> read_by_colours(const std::vector<int>& left_out) {
    const auto along = [&](int axis) {
      return AxisColours{rows_.cells(axis), rows_.halo[axis], rows_.periodic[axis]};
    };
    const std::array axes{along(0), along(1), along(2)};
    std::vector<Entry> entries;
    for (int n = 0; n < axes[0].colours() * axes[1].colours() * axes[2].colours(); ++n) {
      const Int3 colour{n % axes[0].colours(), n / axes[0].colours() % axes[1].colours(),
                        n / axes[0].colours() / axes[1].colours()};
      std::vector<double> x(count_, 1);
      for (int row = 0; row < count_; ++row)
        for (int axis = 0; axis < 3; ++axis)
          if (axes[axis].colour_of(position_of(row)[axis]) != colour[axis]) x[row] = 0;
      for (const int column : left_out) x[column] = 0;
      const std::vector<double> values = product(x);
      for (int row = 0; row < count_; ++row) {
        if (values[row] == 0) continue;
        Int3 from = position_of(row);
        for (int axis = 0; axis < 3; ++axis) from[axis] = axes[axis].near(from[axis], colour[axis]);
        if (rows_.box.contains(from))
          entries.push_back({row, static_cast<int>(rows_.box.packed_index(from)), values[row]});
      }
    }
    return entries;
  }

  /// Positive where the product is not the operator's, and zero elsewhere.
  std::vector<double> mark_wrong_rows(const SparseMatrix& matrix, double tolerance) {
    std::vector<double> rest = product(generic_);
    std::vector<double> size(count_);
    matrix.for_each_entry([&](int row, int column, double value) {
      rest[row] -= value * generic_[column];
      size[row] += std::abs(value);
    });
    for (int row = 0; row < count_; ++row) {
      if (!std::isfinite(size[row])) throw NumericalError("its equations hold NaN or infinity");
      rest[row] = std::abs(rest[row]) <= tolerance * size[row] ? 0 : generic_[row];
    }
    return rest;
  }

  const Subdomain& rows_;
  const Operator<B>& matrix_;
  int count_;
  std::vector<double> generic_;  ///< a vector on which no entries cancel
  Buffer<B> x_;
  Buffer<B> y_;
  Buffer<B> sum_{1};
};

}  // namespace

template <class B>
LinearSystem SystemExport<B>::read(const Subdomain& rows, const Operator<B>& matrix,
                                   const Border<B>* border, const double* rhs) {
  if (rows.communicator->size() > 1) throw InputError("a matrix can be exported only on one rank");
  if (rows.box.size() >= INT_MAX) throw InputError("its matrix has too many rows to export");
  return {Prober<B>(rows, matrix).read(border), packed(rows, rhs)};
}

template <class B>
std::vector<double> SystemExport<B>::packed(const Subdomain& rows, const double* field) {
  std::vector<double> all(rows.size);
  B::download(all.data(), field, all.size() * sizeof(double));
  std::vector<double> values;
  values.reserve(rows.box.size());
  for (int k = 0; k < rows.cells(2); ++k)
    for (int j = 0; j < rows.cells(1); ++j)
      std::copy_n(&all[rows.cell(0, j, k)], rows.cells(0), std::back_inserter(values));
  return values;
}

#define SEPTA_SYSTEM_EXPORT(B) template struct SystemExport<B>;
SEPTA_FOR_EACH_BACKEND(SEPTA_SYSTEM_EXPORT)

}  // namespace septa
