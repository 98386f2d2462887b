#pragma once

#include "grid/mesh.hpp"
#include "solver/finite_volume/wells/connection_list.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// A well as kernels see it.
struct WellShape {
  double from = 0;
  double radius = 0;
  bool at_rate = false;
  bool has_limit = false;
  bool has_several_screens = false;
  bool is_off_centre = false;
};

/// One connection of a well. The stretch of a bore within a cell is a *screen*. If that lies off
/// the centre, it taps up to three cells beside its own, whose connections follow.
struct Tap {
  int first = 0;  ///< the screen's own connection
  int count = 1;
  int corner = 0;  ///< as of a Neighbourhood
  Point offset{};  ///< from the centre of the screen's cell
  Point length{};  ///< along each axis, as a share of that cell
  Point run{};     ///< of a path, from where it enters the cell to where it leaves
  double low = 0;  ///< the elevations between which it is open
  double high = 0;
  double skin = 0;
  double exit = 0;            ///< z where the bore leaves the cell
  double slanted_radius = 0;  ///< the equivalent one; 0 if it follows from the axes
};

/// Which cells a flow's wells and exchanges reach. Refuses one that reaches none.
template <class B>
class ConnectionLayout {
 public:
  ConnectionLayout(const Mesh<B>& mesh, const Flow& flow);

  const ConnectionList& list() const { return list_; }
  const WellShape* wells() const { return wells_.data(); }
  const Tap* taps() const { return taps_.data(); }
  const std::vector<WellShape>& host_wells() const { return host_wells_; }
  const std::vector<Index>& host_cells() const { return host_cells_; }

 private:
  std::vector<WellShape> host_wells_;
  std::vector<Index> host_cells_;
  std::vector<int> host_first_{0};
  std::vector<int> host_rows_;
  Buffer<B, WellShape> wells_;
  Buffer<B, Tap> taps_;
  Buffer<B, Index> cells_;
  Buffer<B, Location> locations_;
  Buffer<B, int> owners_;
  Buffer<B, int> first_;
  Buffer<B, int> cell_start_;
  Buffer<B, int> by_cell_;
  Buffer<B, int> depths_;
  ConnectionList list_;
};

/// Copies what a column of a list holds at this time to the connections of the list's owner.
template <class B>
void upload_column(B /*backend*/, const CellList& cells, const CellList::Column& column,
                   const ConnectionList& list, int owner, double time, double* values) {
  const auto start = static_cast<std::size_t>(cells.period.at({}, time)) * cells.cells.size();
  std::vector<double> own;
  for (int n = list.host_first[owner]; n < list.host_first[owner + 1]; ++n)
    own.push_back(column[start + list.host_row[n]]);
  if (!own.empty())
    B::upload(values + list.host_first[owner], own.data(), own.size() * sizeof(double));
}

}  // namespace septa
