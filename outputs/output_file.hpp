#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "kernels/box.hpp"

namespace septa {

/// Throws ResourceError, naming the file and the system's reason; `error` is an errno value.
[[noreturn]] void fail_to_write(const std::filesystem::path& file, int error);

/// An unbuffered file whose every write is checked. Failures throw ResourceError.
class OutputFile {
 public:
  /// Creates the file if it is missing, and keeps what it holds.
  explicit OutputFile(std::filesystem::path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  Index size() const;
  /// Adds all of `text` or none of it, so that a full disk leaves no half line.
  void append(std::string_view text);
  void overwrite(Index offset, std::string_view text);
  void clear();
  /// False if another OutputFile holds the lock. It ends with this object, or with the process.
  bool try_lock() const;
  /// Network file systems may report a full disk only now.
  void close();

 private:
  /// Returns 0, or the errno value of the failure.
  int write_at(Index offset, std::string_view text) const;

  std::filesystem::path path_;
  int descriptor_;
};

/// Makes `text` the whole content of a file.
void write_text(const std::filesystem::path& file, std::string_view text);

}  // namespace septa
