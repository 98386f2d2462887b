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
struct ByteSource;
struct Node;
}  // namespace inputs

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

/// A key whose expression names a parameter or a field.
struct NameUse {
  std::string key;
  bool jumps = false;  ///< the name stands in a comparison, a floor or the like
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

  std::map<std::string, double> parameters;
  std::map<std::string, FieldValue> fields;
  std::map<std::string, std::vector<NameUse>> uses;  ///< by parameter or field
};

/// Departures from a case as it is written, for derivatives and for studies of convergence.
struct Alterations {
  std::map<std::string, double> parameters{};
  std::map<std::string, FieldValue> fields{};
  /// Cells and steps become this many times as long. Arrays are resampled.
  double coarsening = 1;
};

/// A case that has been parsed, but not yet checked. Its methods throw InputError.
class CaseDraft {
 public:
  explicit CaseDraft(const std::filesystem::path& file);
  /// `file` names the text in messages and anchors its relative paths. Messages give no lines in a
  /// text that `is_generated`.
  CaseDraft(const std::string& text, std::filesystem::path file, bool is_generated = false);

  /// Applies KEY=VALUE.
  void set(const std::string& assignment);
  /// Lets {file: NAME} stand for these bytes of a .npy file.
  void hold_array(const std::string& name, std::string npy);
  /// With several `ranks`, no field file is held in memory beyond the box that is read from it.
  Case resolve(int ranks = 1) const;
  /// The same without `resolved_yaml`, which takes longer than all the rest.
  Case read(const Alterations& alterations = {}, int ranks = 1) const;

 private:
  std::shared_ptr<const inputs::Node> document_;
  std::filesystem::path file_;
  std::filesystem::path folder_;
  std::map<std::string, std::shared_ptr<const inputs::ByteSource>> arrays_;
};

/// Reads and checks a case file; `overrides` are KEY=VALUE pairs. Throws InputError.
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
  std::string data_file;  ///< the name of the one that it reads, if any
  std::string data;
};

/// Sorted by name.
const std::vector<ShippedCase>& shipped_cases();

}  // namespace septa
