#pragma once

#include <cstdint>
#include <vector>

#include "grid/regions.hpp"

namespace septa {

/// Bits that describe a cell. Bit `axis` is set if it conducts to the cell below along that axis.
inline constexpr unsigned anchored_bit = 8;
inline constexpr unsigned active_bit = 16;

/// Cells with the same number are joined, wherever they are.
struct Bridge {
  Index cell;
  int number;
};

/// The connected regions of active cells that hold no anchored cell, by union-find.
/// All ranks call it together.
RegionList find_unanchored_regions(const Subdomain& domain, const std::vector<std::uint8_t>& links,
                                   const std::vector<Bridge>& bridges = {});

}  // namespace septa
