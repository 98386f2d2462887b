#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "inputs/files/byte_source.hpp"

namespace septa::inputs {

/// A file for libraries that jump about in it, which gzip does not allow.
class SeekableFile {
 public:
  explicit SeekableFile(std::string path) : name_(path), path_(std::move(path)) {}
  /// Copies the bytes into TMPDIR. The copy has no name there, so no crash leaves it behind.
  /// Throws ResourceError if there is no room.
  explicit SeekableFile(const ByteSource& bytes);

  /// What the user calls it.
  const std::string& name() const { return name_; }
  /// What to open.
  const std::string& path() const { return path_; }
  bool is_copy() const { return copy_ != nullptr; }

 private:
  std::string name_;
  std::string path_;
  std::shared_ptr<std::FILE> copy_;
};

}  // namespace septa::inputs
