#include "solver/finite_volume/ground/columns.hpp"

#include "grid/cell_numbers.hpp"
#include "kernels/error.hpp"
#include "kernels/global_sum.hpp"
#include "solver/finite_volume/ground/wetting_view.hpp"

namespace septa {
namespace {

/// The cells of the connections.
struct ColumnCells {
  ConnectionList list;
  WettingView ground;
  CellView<const double> held;

  ColumnCells(const ConnectionList& connections, const DiffusionView& view)
      : list(connections),
        ground{view.geometry, view.geometry.domain.dimensions - 1},
        held(view.held) {
    ground.unconfined = view.unconfined;
  }

  SEPTA_HD Cell cell(Index n) const { return ground.geometry.domain.cell(list.location[n].cell); }
  SEPTA_HD bool is_lowest(Index n) const { return list.depth[n + 1] == 0; }
  SEPTA_HD bool is_held(Index n) const { return held != nullptr && held[list.cell[n]] != 0; }
  SEPTA_HD double base(Index n) const { return ground.bottom(cell(n)); }
  /// A dry cell with another below it.
  SEPTA_HD bool is_passed(Index n, CellView<const double> heads) const {
    return !is_lowest(n) && !is_held(n) && ground.is_dry(cell(n), heads[list.cell[n]]);
  }
};

}  // namespace

template <class B>
Columns<B>::Columns(const Mesh<B>& mesh, const Flow& flow, const ConnectionList& list,
                    const DiffusionView& view, ColumnLaws laws)
    : mesh_(mesh),
      flow_(flow),
      list_(list),
      view_(view),
      laws_(laws),
      is_away_(list.count),
      ascents_(flow.pressure.saturation->descending.empty() ? 0 : list.count) {
  if (mesh.domain().is_split(mesh.grid().up()))
    throw InputError("exchanges that follow a water table allow no split across its columns");
  leave_at_top();
}

template <class B>
Range Columns<B>::range_of(int exchange) const {
  return list_.of_owners(list_.well_count + exchange, list_.well_count + exchange + 1);
}

template <class B>
void Columns<B>::leave_at_top() {
  const int* depth = list_.depth;
  bool* is_away = is_away_.data();
  const auto leave = [=] SEPTA_HD(Cell n) { is_away[n] = depth[n] > 0; };
  for (int number = 0; number < std::ssize(flow_.exchanges); ++number)
    if (flow_.exchanges[number].reach == Exchange::Reach::highest_wet_cell)
      for_each_cell(B{}, "leave_at_top", range_of(number), seldom(leave));
}

template <class B>
void Columns<B>::hand_down(int exchange) {
  const Exchange::Reach reach = flow_.exchanges[exchange].reach;
  if (reach == Exchange::Reach::own_cell) return;
  const ColumnCells cells(list_, view_);
  const ColumnLaws laws = laws_;
  const auto copy = [=] SEPTA_HD(Cell n) {
    if (cells.list.depth[n] == 0) return;
    const Index first = n.at - cells.list.depth[n];
    laws.conductance[n] = laws.conductance[first];
    laws.level[n] = laws.level[first];
    laws.bottom[n] = laws.bottom[first];
    laws.top[n] = laws.top[first];
    laws.rate[n] = laws.rate[first];
  };
  if (flow_.exchanges[exchange].varies_down)
    for_each_cell(B{}, "hand_down", range_of(exchange), seldom(copy));
  if (reach != Exchange::Reach::root_zone) return;
  const auto clip = [=] SEPTA_HD(Cell n) {
    if (cells.list.depth[n] > 0) laws.top[n] = smaller(laws.top[n], cells.base(n.at - 1));
    if (!cells.is_lowest(n)) laws.level[n] = laws.bottom[n] = larger(laws.bottom[n], cells.base(n));
    if (!(laws.bottom[n] < laws.top[n])) laws.conductance[n] = 0;
  };
  for_each_cell(B{}, "clip_roots", range_of(exchange), seldom(clip));
}

/// A loss may dry its cell, which then fills again as soon as the loss has left it. To end that
/// cycle, an exchange does not descend towards a head above its cell's bottom, nor once it has had
/// to come back several times.
template <class B>
void Columns<B>::place(CellView<const double> heads) {
  constexpr int most_ascents = 8;
  const ColumnCells cells(list_, view_);
  bool* is_away = is_away_.data();
  int* ascents = ascents_.data();
  const auto descend = [=] SEPTA_HD(Cell first) {
    if (cells.list.depth[first] > 0) return;
    Index before = first;
    while (is_away[before]) ++before;
    Index n = first;
    while ((n < before || ascents[first] < most_ascents) && cells.is_passed(n, heads) &&
           heads[cells.list.cell[n + 1]] < cells.base(n))
      ++n;
    if (n < before) ++ascents[first];
    is_away[before] = true;
    is_away[n] = false;
  };
  // No roots reach through a fixed head.
  const auto cover = [=] SEPTA_HD(Cell first) {
    if (cells.list.depth[first] > 0) return;
    for (Index n = first; !cells.is_lowest(n); ++n) is_away[n + 1] = is_away[n] || cells.is_held(n);
  };
  for (int number = 0; number < std::ssize(flow_.exchanges); ++number) {
    const Exchange::Reach reach = flow_.exchanges[number].reach;
    if (reach == Exchange::Reach::highest_wet_cell)
      for_each_cell(B{}, "descend", range_of(number), seldom(descend));
    if (reach == Exchange::Reach::root_zone && view_.held != nullptr)
      for_each_cell(B{}, "cover_roots", range_of(number), seldom(cover));
  }
}

template <class B>
void Columns<B>::require_descent(CellView<const double> heads, double throughput) const {
  const ColumnCells cells(list_, view_);
  const ColumnLaws laws = laws_;
  const bool* is_away = is_away_.data();
  const auto miss = [=] SEPTA_HD(Cell n) {
    Index wet = n;
    while (!is_away[n] && cells.is_passed(wet, heads)) ++wet;
    const auto flow = [&](Index m) {
      const double head = smaller(larger(heads[cells.list.cell[m]], laws.bottom[m]), laws.top[m]);
      return cells.is_held(m) ? 0 : laws.rate[m] + laws.conductance[m] * (laws.level[m] - head);
    };
    const double missed = std::fabs(flow(wet) - flow(n));
    const double place = missed > 0 ? cell_number(cells.ground.geometry.domain, cells.cell(n)) : -1;
    return Totals<1, 1>{{missed, place}};
  };
  for (int number = 0; number < std::ssize(flow_.exchanges); ++number) {
    if (flow_.exchanges[number].reach != Exchange::Reach::highest_wet_cell) continue;
    const auto found = global_total(B{}, "held_up", mesh_.domain(), range_of(number), seldom(miss));
    if (!(found.sum() > 1e-3 * throughput)) continue;
    throw NumericalError(
        flow_.exchanges[number].name + " keeps the cell at " +
        format_point(mesh_.grid().centre(cell_with_number(mesh_.domain(), found.max())),
                     mesh_.dimensions()) +
        " dry, though water rises into it, which MODFLOW without NEWTON leaves out. To go on, with "
        "another answer than MODFLOW's, remove flow.water_table.descending");
  }
}

template class Columns<CompiledBackend>;

}  // namespace septa
