#include "solver/finite_volume/wells/connection_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "grid/sampler.hpp"
#include "kernels/instantiate.hpp"

namespace septa {
namespace {

struct Perforation {
  Int3 cell;  ///< in the whole grid
  double open_share;
};

/// The active cells along a well's open stretch, each with the share of it that is open.
template <class B>
std::vector<Perforation> perforations(const Mesh<B>& mesh, const Well& well) {
  const GridAxis& vertical = mesh.grid().axes[2];
  const double low = std::min(well.at[2], well.to);
  const double high = std::max(well.at[2], well.to);
  std::vector<Perforation> found;
  Int3 cell = mesh.grid().locate(well.at);
  for (cell[2] = 0; cell[2] < vertical.cells(); ++cell[2]) {
    const double open =
        std::min(high, vertical.faces[cell[2] + 1]) - std::max(low, vertical.faces[cell[2]]);
    const double height = vertical.width(cell[2]);
    // An end that lies on a face, give or take rounding, must not open the cell beyond.
    const Int3 local = mesh.domain().local(cell);
    if (open > 1e-9 * std::min(height, high - low) && mesh.domain().box.contains(local) &&
        mesh.is_shown(local))
      found.push_back({cell, open / height});
  }
  found = mesh.ranks().gather(found);  // ranks ascend with z
  if (found.empty())
    refuse(well.origin,
           fmt::format("is the well {}, which lies in inactive cells only. Move it to active ones.",
                       well.name));
  if (well.at[2] > well.to) std::ranges::reverse(found);
  return found;
}

template <class B>
std::vector<Perforation> cells_of(const Mesh<B>& mesh, const Exchange& exchange) {
  Buffer<B> sampled = mesh.new_field();
  Sampler<B>(mesh.geometry(), exchange.where).at_cells(0, sampled.data());
  const std::vector<double> holds = sampled.to_host();
  std::vector<Perforation> found;
  for_each_position(mesh.domain().box, [&](Int3 cell) {
    if (holds[mesh.domain().cell(cell)] != 0) found.push_back({mesh.domain().global(cell), 1});
  });
  if (!mesh.ranks().any(!found.empty()))
    refuse(exchange.where.origin,
           fmt::format("holds in no active cell, so {} would do nothing. Check its place.",
                       exchange.name));
  return found;
}

}  // namespace

template <class B>
ConnectionLayout<B>::ConnectionLayout(const Mesh<B>& mesh, const Flow& flow) {
  std::vector<Location> locations;
  std::vector<int> owners;
  std::vector<double> open_shares;
  const auto connect = [&](const Perforation& open) {
    const Int3 cell = mesh.domain().local(open.cell);
    open_shares.push_back(open.open_share);
    host_cells_.push_back(mesh.domain().box.contains(cell) ? mesh.domain().cell(cell).at : -1);
    locations.push_back({mesh.centre(cell), cell, all_axes(mesh.dimensions())});
    owners.push_back(static_cast<int>(host_first_.size()) - 1);
  };
  for (const Well& well : flow.wells) {
    const auto open = perforations(mesh, well);
    std::ranges::for_each(open, connect);
    const bool at_rate = well.control == Well::Control::rate;
    host_wells_.push_back({well.at[2], well.radius, at_rate, at_rate && open.size() > 1});
    host_first_.push_back(static_cast<int>(owners.size()));
  }
  for (const Exchange& exchange : flow.exchanges) {
    std::ranges::for_each(cells_of(mesh, exchange), connect);
    host_first_.push_back(static_cast<int>(owners.size()));
  }

  const int count = host_first_.back();
  std::vector<int> by_cell(count);
  std::iota(by_cell.begin(), by_cell.end(), 0);
  std::erase_if(by_cell, [&](int n) { return host_cells_[n] < 0; });
  std::ranges::stable_sort(by_cell, {}, [&](int n) { return host_cells_[n]; });
  std::vector<int> cell_start{0};
  for (int n = 1; n <= std::ssize(by_cell); ++n)
    if (n == std::ssize(by_cell) || host_cells_[by_cell[n]] != host_cells_[by_cell[n - 1]])
      cell_start.push_back(n);

  wells_ = Buffer<B, WellShape>(host_wells_);
  open_shares_ = Buffer<B>(open_shares);
  cells_ = Buffer<B, Index>(host_cells_);
  locations_ = Buffer<B, Location>(locations);
  owners_ = Buffer<B, int>(owners);
  first_ = Buffer<B, int>(host_first_);
  cell_start_ = Buffer<B, int>(cell_start);
  by_cell_ = Buffer<B, int>(by_cell);
  list_ = {.count = count,
           .well_count = static_cast<int>(flow.wells.size()),
           .cell_count = static_cast<int>(cell_start.size()) - 1,
           .cell = cells_.data(),
           .location = locations_.data(),
           .owner = owners_.data(),
           .first = first_.data(),
           .host_first = host_first_.data(),
           .cell_start = cell_start_.data(),
           .by_cell = by_cell_.data()};
}

SEPTA_INSTANTIATE_CLASS(ConnectionLayout)

}  // namespace septa
