#include "outputs/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "kernels/error.hpp"

namespace septa {

void fail_to_write(const std::filesystem::path& file, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw ResourceError(fmt::format(
      "cannot write {}: {}. {} another folder with -o.", file.string(),
      std::generic_category().message(error != 0 ? error : EIO),
      full ? "Free some space, write fewer frames, or choose" : "Check the folder, or choose"));
}

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_to_write(path_, errno);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Index OutputFile::size() const {
  const Index end = ::lseek(descriptor_, 0, SEEK_END);
  if (end < 0) fail_to_write(path_, errno);
  return end;
}

int OutputFile::write_at(Index offset, std::string_view text) const {
  while (!text.empty()) {
    const ssize_t written = ::pwrite(descriptor_, text.data(), text.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return written < 0 ? errno : EIO;
    text.remove_prefix(written);
    offset += written;
  }
  return 0;
}

void OutputFile::append(std::string_view text) {
  const Index end = size();
  const int error = write_at(end, text);
  if (error == 0) return;
  [[maybe_unused]] const int undone = ::ftruncate(descriptor_, end);  // the first error is the news
  fail_to_write(path_, error);
}

void OutputFile::overwrite(Index offset, std::string_view text) {
  if (const int error = write_at(offset, text); error != 0) fail_to_write(path_, error);
}

void OutputFile::clear() {
  if (::ftruncate(descriptor_, 0) != 0) fail_to_write(path_, errno);
}

bool OutputFile::try_lock() const {
  // Any other error means a file system without locks, which is no reason to refuse a run.
  return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void OutputFile::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) fail_to_write(path_, errno);
}

void write_text(const std::filesystem::path& file, std::string_view text) {
  OutputFile output(file);
  if (output.size() > 0) output.clear();
  output.append(text);
  output.close();
}

}  // namespace septa
