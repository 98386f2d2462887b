#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "solver/problem/problem.hpp"

namespace septa {

namespace inputs {
struct Node;
}

struct Line {
  std::string name;
  Point from{};
  Point to{};
  int points = 2;
};

/// The layer of cells that holds `position` along `axis`.
struct Slice {
  std::string name;
  int axis = 0;
  double position = 0;
};

struct OutputSettings {
  std::optional<double> every;
  std::vector<double> times;  ///< increasing
  /// What goes into the frames, as named by list_fields(); none for the default set.
  std::optional<std::vector<std::string>> fields;
  std::vector<Line> lines;
  std::vector<Slice> slices;
  std::optional<double> checkpoint_every;
  bool report = true;  ///< report.html and the pictures
};

struct Case {
  std::string name;
  Problem problem;
  OutputSettings output;
  /// The case as it will run, overrides and defaults included. It reads back to the same case
  /// from any folder.
  std::string resolved_yaml;
  std::shared_ptr<const inputs::Node> document;  ///< the same as a tree
  std::filesystem::path file;
  /// By each path in the resolved case: that file, and then those that it includes.
  std::map<std::string, std::vector<std::string>> data_files;
};

/// Reads and checks a case file; `overrides` are KEY=VALUE pairs. Throws InputError.
/// With several `ranks`, no field file is held in memory beyond the box that is read from it.
Case read_case(const std::filesystem::path& file, const std::vector<std::string>& overrides = {},
               int ranks = 1);

/// The same for text in memory. `file` names it in messages and anchors its relative paths.
Case parse_case(const std::string& text, const std::filesystem::path& file,
                const std::vector<std::string>& overrides = {}, int ranks = 1);

/// A file of inputs/cases, built into the program.
struct ShippedCase {
  std::string name;     ///< the file's name without .yaml
  std::string summary;  ///< its first comment line
  std::string text;
  std::string part;  ///< NAME.stl, if the case has one
};

/// Sorted by name.
const std::vector<ShippedCase>& shipped_cases();

}  // namespace septa
