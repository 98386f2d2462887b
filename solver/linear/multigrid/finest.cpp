// The finest level: the caller's matrix, turned, scaled, and with its off-diagonals rounded.

#include "solver/linear/multigrid/rows.hpp"
#include "solver/linear/multigrid/steps.hpp"

namespace septa::multigrid {
namespace {

/// Scaled entries below this are dropped, well before floats lose digits.
constexpr double negligible = 0x1p-100;

/// This share of the diagonal is added to a row's sum, so that rounding cannot make a nearly
/// singular matrix indefinite.
constexpr double least_surplus = 0x1p-51;

SEPTA_HD inline double unless_negligible(double entry) {
  return std::fabs(entry) < negligible ? 0 : entry;
}

/// Several of the caller's diagonals become one where an axis has a single cell.
struct Diagonals {
  int count = 0;
  std::array<const double*, 2 * max_bands + 1> fields{};

  void add(const double* field) { fields.at(count++) = field; }
};

/// With a `Count` of 0, the number is known only at run time.
template <int Count>
SEPTA_HD double sum_of(const Diagonals& diagonals, Index cell) {
  double sum = 0;
  if constexpr (Count == 0) {
    for (int n = 0; n < diagonals.count; ++n) sum += diagonals.fields[n][cell];
  } else {
    SEPTA_UNROLL
    for (int n = 0; n < Count; ++n) sum += diagonals.fields[n][cell];
  }
  return sum;
}

template <int Count, class B>
void round_band(B backend, const Level& level, Turned source, Diagonals diagonals, double scale,
                float* band) {
  for_each_cell(backend, "round_band", level.domain, [=] SEPTA_HD(Cell cell) {
    const double value = scale * sum_of<Count>(diagonals, source(cell));
    band[cell] = static_cast<float>(unless_negligible(value));
  });
}

/// Each row keeps its sum, on which the smallest eigenvalues hang.
template <int Count, class B, class Rows>
void balance_centre(B backend, const Level& level, Rows rows, Turned source, Diagonals whole_row,
                    double scale) {
  if (float* surplus = level.surplus)
    return for_each_cell(backend, "sum_rows", level.domain, [=] SEPTA_HD(Cell cell) {
      const Index at = source(cell);
      const double sum = sum_of<Count>(whole_row, at) + least_surplus * whole_row.fields[0][at];
      surplus[cell] = static_cast<float>(rows.magnitude(cell) > 0 ? scale * sum : 0);
    });
  double* centre = level.centre;
  for_each_cell(backend, "balance_centre", level.domain, [=] SEPTA_HD(Cell cell) {
    const double balanced = scale * sum_of<Count>(whole_row, source(cell)) - rows.sum(cell);
    centre[cell] = rows.magnitude(cell) > 0 ? balanced : 0;
  });
}

/// Both in one pass, for points on a star that keeps all its arms.
template <int Arms, class B>
void load_star(B backend, const Level& level, StencilView matrix, double scale) {
  float* entries = level.rounded_entries;
  float* surplus = level.surplus;
  const Index size = level.domain.size;
  for_each_cell(backend, "load_star", level.domain, [=] SEPTA_HD(Cell cell) {
    double sum = matrix.centre[cell];
    const double least = least_surplus * sum;
    double magnitude = 0;
    Point lower{};
    SEPTA_UNROLL
    for (int a = 0; a < Arms; ++a) {
      lower[a] = matrix.lower[a][cell];
      const double upper = matrix.upper[a][cell];
      sum = sum + lower[a] + upper;
      magnitude += std::fabs(unless_negligible(scale * lower[a])) +
                   std::fabs(unless_negligible(scale * upper));
    }
    SEPTA_UNROLL
    for (int a = 0; a < Arms; ++a)
      entries[a * size + cell] = static_cast<float>(unless_negligible(scale * lower[a]));
    surplus[cell] = static_cast<float>(magnitude > 0 ? scale * (sum + least) : 0);
  });
  share_entries(backend, level, entries);
}

}  // namespace

template <class B>
void load_finest(const StencilMatrix<B>& matrix, const Finest& finest, const Level& level) {
  const StencilView& view = matrix.view();
  if (level.surplus != nullptr && level.bands == matrix.bands() &&
      (view.bands == 2 || view.bands == 3))
    return (view.bands == 2 ? load_star<2, B> : load_star<3, B>)(B{}, level, view, finest.scale);
  const Turned source = finest.in_grid();
  Diagonals whole_row;
  whole_row.add(view.centre);
  std::vector<Diagonals> of_band(level.bands.size());
  for (int a = 0; a < view.bands; ++a) {
    whole_row.add(view.lower[a]);
    whole_row.add(view.upper[a]);
    const Int3 offset = level_offset(view.band[a], finest.axes, level.domain);
    for (std::size_t n = 0; n < of_band.size(); ++n) {
      if (level.bands[n] == offset) of_band[n].add(view.lower[a]);
      if (level.bands[n] == opposite(offset)) of_band[n].add(view.upper[a]);
    }
  }
  float* band = level.rounded_entries;
  for (const Diagonals& diagonals : of_band) {
    (diagonals.count == 1 ? round_band<1, B> : round_band<0, B>)(B{}, level, source, diagonals,
                                                                 finest.scale, band);
    band += level.domain.size;
  }
  share_entries(B{}, level, level.rounded_entries);
  with_finest_rows(level, [&]<class Rows>(Rows rows) {
    constexpr int points = Rows::count + 1;
    (whole_row.count == points
         ? balance_centre<points, B, Rows>
         : balance_centre<0, B, Rows>)(B{}, level, rows, source, whole_row, finest.scale);
  });
}

template void load_finest(const StencilMatrix<CompiledBackend>&, const Finest&, const Level&);

}  // namespace septa::multigrid
