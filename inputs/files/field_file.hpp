#pragma once

#include <algorithm>
#include <map>
#include <tuple>

#include "inputs/files/field_format.hpp"

namespace septa::inputs {

/// The field files of one case. Each is parsed once, and equal requests share one CellData.
class FieldFiles {
 public:
  explicit FieldFiles(Keep keep) : keep_(keep) {}

  /// From now on the name of these bytes, which are those of a .npy file, needs no file.
  void hold(const ByteSource& npy);
  bool holds(const std::string& name) const { return std::ranges::count(held_, name) > 0; }

  /// The format is told from the content. The data comes back scaled, in the grid's order.
  FileArray load(const ArrayRequest& request);
  /// The other files that were read with this one.
  Words included_by(const std::string& path) const;

 private:
  Keep keep_;
  Words held_;
  std::map<std::string, FieldFile> files_;
  /// By the path, the dataset, its component and all else that decides the values.
  using Choice = std::tuple<std::string, std::string, int, Int3, double, std::array<bool, 3>,
                            Placing, FaceUse, Sampling, Index>;
  std::map<Choice, std::vector<Cells>> arrays_;
};

}  // namespace septa::inputs
