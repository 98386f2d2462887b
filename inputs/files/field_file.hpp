#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "grid/field_value.hpp"

namespace septa::inputs {

/// The cells that a file may cover.
struct Coverage {
  int dimensions = 1;
  Int3 cells{};
  std::optional<int> side;       ///< it may cover just this side instead
  std::optional<int> component;  ///< it may hold x, y and z arrays, of which this one is wanted

  /// The whole grid, then the side if there is one.
  std::vector<Int3> shapes() const;
};

/// An array of a file, in the file's own order and units.
struct FileArray {
  std::shared_ptr<const CellData> data;
  std::string dataset;  ///< its name in an HDF5 file
  int component = 0;    ///< its place in a text file of three arrays
};

/// An open file of cell values, in any format.
class FieldFile {
 public:
  virtual ~FieldFile() = default;
  /// Refuses data of another shape. An empty `dataset` picks the only array that fits.
  virtual FileArray array(const std::string& dataset, const Coverage& coverage,
                          const Origin& origin) const = 0;
};

/// `{file, dataset, scale, flip}`.
struct FileRequest {
  std::string path;
  std::string dataset;
  double scale = 1;
  std::array<bool, 3> flip{};
};

/// The field files of one case. Each is parsed once, and equal requests share one CellData.
class FieldFiles {
 public:
  FileArray load(const FileRequest& request, const Coverage& coverage, const Origin& origin);

 private:
  std::map<std::string, std::shared_ptr<const FieldFile>> files_;
  std::map<std::string, std::shared_ptr<const CellData>> arrays_;
};

}  // namespace septa::inputs
