#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include <functional>
#include "grid/grid.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// A part of the grid as ParaView shows it.
struct FrameRegion {
  Box box;
  /// For a slice: the box is one cell thick along this axis, and is drawn as a plane through the
  /// centres of its cells.
  std::optional<int> flat_axis;
};

/// Writes a .vtr file of cell data, or with layers a .vts file. The fields may cover only a piece
/// of the region.
void write_vtk_frame(const std::filesystem::path& file, const Grid& grid, const FrameRegion& region,
                     double time, const std::vector<HostField>& fields);

/// Writes a .vtp file with a line for each particle of Simulation::paths().
void write_vtk_paths(const std::filesystem::path& file, const Table& paths);

struct FramePiece {
  int rank = 0;
  Box box;
};

/// The text of the .pvtr file that joins pieces. Only the fields' names and components count.
std::string index_of_pieces(const Grid& grid, const FrameRegion& region, double time,
                            const std::vector<FieldInfo>& fields,
                            const std::vector<FramePiece>& pieces,
                            const std::function<std::string(int rank)>& file_of);

}  // namespace septa
