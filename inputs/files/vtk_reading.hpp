#pragma once
// VTK's XML readers, with the checks that they leave out.

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "grid/origin.hpp"
#include "inputs/files/seekable_file.hpp"
#include "inputs/words.hpp"
#include "kernels/box.hpp"

namespace septa::inputs {

struct VtkSource {
  SeekableFile file;
  bool is_image_data = false;
};

/// One pass over a file. Every fault is refused, and VTK prints nothing.
class VtkReading {
 public:
  VtkReading(const VtkSource& source, const Origin& origin);
  VtkReading(const VtkReading&) = delete;
  VtkReading& operator=(const VtkReading&) = delete;
  ~VtkReading();

  Words names(bool at_points) const;
  /// How many points or cells there are along each axis.
  Int3 counts(bool at_points) const;

  /// Reads an array over a box of points or cells, and returns how many components it has.
  int read(const std::string& name, bool at_points, const Box& box);
  /// One component of the last read, x fastest.
  std::vector<double> values(int component) const;
  /// The axes whose coordinates fall, judged by the points of the last read.
  std::array<bool, 3> falling_axes() const;

  /// Refuses the file if a step has failed or VTK has complained.
  void check(bool succeeded) const;

 private:
  struct Library;
  void check_pieces(const std::string& name, bool at_points, const Box& box) const;

  const VtkSource& source_;
  const Origin& origin_;
  std::unique_ptr<Library> vtk_;
};

}  // namespace septa::inputs
