#pragma once

#include "grid/surface_mesh.hpp"
#include "inputs/files/byte_source.hpp"

namespace septa::inputs {

/// The triangles of a binary or ASCII STL file, which may be gzipped.
TriangleMesh read_stl(const NamedFile& file);

}  // namespace septa::inputs
