#pragma once

#include <cstdint>
#include <vector>

#include "kernels/subdomain.hpp"

namespace septa {

/// Bits that describe a cell. Bit `axis` is set if it conducts to the cell below along that axis.
inline constexpr unsigned anchored_bit = 8;
inline constexpr unsigned active_bit = 16;

/// Cells listed region after region.
struct RegionList {
  std::vector<Cell> members;
  std::vector<Index> start{0};

  int count() const { return static_cast<int>(start.size()) - 1; }
};

/// The connected regions of active cells that hold no anchored cell, by union-find.
/// `bridges` joins further pairs of cells.
RegionList find_unanchored_regions(const Subdomain& domain, const std::vector<std::uint8_t>& links,
                                   const std::vector<std::pair<Index, Index>>& bridges);

}  // namespace septa
