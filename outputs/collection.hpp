#pragma once

#include <filesystem>
#include <string>

#include "outputs/output_file.hpp"

namespace septa {

/// A ParaView collection (.pvd): frames and their times. VTK has no writer for it. The file is
/// valid at every moment, and adding a frame costs the same however many there are.
class Collection {
 public:
  /// Starts the file, or goes on with one that this class has written.
  explicit Collection(const std::filesystem::path& file);

  /// `frame` is relative to the collection's folder.
  void add(double time, const std::string& frame);
  void close() { file_.close(); }

 private:
  OutputFile file_;
};

}  // namespace septa
