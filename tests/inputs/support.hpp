#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "inputs/case.hpp"

namespace septa::testing {

using Overrides = std::vector<std::string>;

/// A steady scalar T on 3 x 2 cells of unit size, changed by `overrides`.
Case plate(const Overrides& overrides = {});
/// The same plate, run to time 10, with `value` as the source of T.
FieldValue source_of(const std::string& value, Overrides overrides = {});

/// Every value of the file that `value` reads.
std::vector<double> all_of(const FieldValue& value);

/// Checks that the plate with `overrides` is refused, in a message that holds each of `parts`.
void check_refused(const Overrides& overrides, const std::vector<std::string>& parts);
/// The same for a whole case, which is named case.yaml.
void check_text_refused(const std::string& text, const std::vector<std::string>& parts);

std::string to_utf16(const std::u16string& text, bool big_endian);

/// A temporary folder that is removed with its contents.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name) const { return (folder_ / name).string(); }
  /// Returns the file's path. A name that ends in .gz is compressed.
  std::string write(const std::string& name, const std::string& bytes) const;
  std::string read(const std::string& name) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace septa::testing
