#include "outputs/result_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "kernels/error.hpp"

namespace septa {
namespace {

namespace fs = std::filesystem;

constexpr const char* manifest_name = ".septa-files";
constexpr const char* unfinished_suffix = ".part";

/// True for a broken link too: writing through it would leave the folder.
bool is_taken(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(file, ignored));
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error == std::errc::not_a_directory || error == std::errc::file_exists)
    throw InputError(fmt::format(
        "{} cannot be a folder of results: a file is in the way. Choose another folder with -o.",
        folder.string()));
  if (error) fail_to_write(folder, error.value());
}

fs::path manifest_in(const fs::path& folder) {
  make_folder(folder);
  return folder / manifest_name;
}

bool stays_inside(const fs::path& name) {
  const fs::path normal = name.lexically_normal();
  return !normal.empty() && normal.is_relative() && *normal.begin() != ".." && normal != ".";
}

std::set<std::string> listed_results(const fs::path& folder) {
  std::set<std::string> names;
  std::ifstream manifest(folder / manifest_name);
  for (std::string name; std::getline(manifest, name);)
    if (stays_inside(name)) names.insert(name);
  return names;
}

[[noreturn]] void refuse_foreign(const fs::path& file) {
  throw InputError(
      fmt::format("{} is in the way of a result, and Septa replaces only files that it wrote. "
                  "Move the file, or choose another folder with -o.",
                  file.string()));
}

}  // namespace

const std::string& plain_file_name(const std::string& name) {
  const auto forbidden = [](unsigned char letter) { return letter == '/' || letter < ' '; };
  if (name.empty() || name == "." || name == ".." || std::ranges::any_of(name, forbidden))
    throw InputError(fmt::format(
        "the name \"{}\" cannot be a file name. Choose one of letters and digits, without \"/\".",
        name));
  return name;
}

ResultFolder::ResultFolder(fs::path path, const std::vector<std::string>& planned, Earlier earlier)
    : path_(std::move(path)), manifest_(manifest_in(path_)) {
  if (!manifest_.try_lock())
    throw InputError(fmt::format(
        "another run is writing to {}. Wait for it to end, or choose another folder with -o.",
        path_.string()));

  const std::set<std::string> results = listed_results(path_);
  for (const std::string& name : planned)
    if (!results.contains(name) && is_taken(path_ / name)) refuse_foreign(path_ / name);
  const auto is_present = [&](const std::string& name) { return is_taken(path_ / name); };
  if (std::ranges::any_of(results, is_present)) {
    if (earlier == Earlier::refuse)
      throw InputError(
          fmt::format("{} holds the results of an earlier run. Add --overwrite to replace them or "
                      "--keep-earlier to move them aside, or choose another folder with -o.",
                      path_.string()));
    const auto is_planned = [&](const std::string& name) {
      return std::ranges::count(planned, name) > 0;
    };
    if (earlier == Earlier::renew && !std::ranges::all_of(results, is_planned))
      throw InputError(fmt::format("{} holds the results of a run. Choose another folder with -o.",
                                   path_.string()));
    if (earlier == Earlier::move_aside) move_aside(results);
  }
  for (const std::string& name : results) remove_result(name);
  manifest_.clear();
}

void ResultFolder::move_aside(const std::set<std::string>& results) const {
  fs::path aside;
  for (int n = 1; aside.empty() || is_taken(aside); ++n)
    aside = path_ / fmt::format("earlier-{}", n);
  for (const std::string& name : results) {
    if (!is_taken(path_ / name)) continue;
    make_folder((aside / name).parent_path());
    std::error_code error;
    fs::rename(path_ / name, aside / name, error);
    if (error) fail_to_write(aside / name, error.value());
  }
}

void ResultFolder::remove_result(const std::string& name) const {
  std::error_code error;
  for (const std::string& leftover : {name, name + unfinished_suffix}) {
    fs::remove(path_ / leftover, error);
    if (error) fail_to_write(path_ / leftover, error.value());
  }
  // Folders go with their last file. Removing one that still holds something simply fails.
  for (fs::path folder = fs::path(name).parent_path(); !folder.empty();
       folder = folder.parent_path())
    if (fs::is_symlink(path_ / folder, error) || !fs::remove(path_ / folder, error)) break;
}

fs::path ResultFolder::claim(const std::string& name) {
  fs::path file = path_ / name;
  const std::scoped_lock lock(manifest_mutex_);
  if (is_taken(file)) refuse_foreign(file);
  manifest_.append(name + '\n');  // first, so that even a killed run leaves nothing unlisted
  make_folder(file.parent_path());
  return file;
}

void ResultFolder::publish(const std::string& name,
                           const std::function<void(const fs::path&)>& write) {
  const fs::path unfinished = path_ / (name + unfinished_suffix);
  if (is_taken(unfinished)) refuse_foreign(unfinished);
  const fs::path file = claim(name);
  std::error_code error;
  try {
    write(unfinished);
  } catch (...) {
    fs::remove(unfinished, error);
    throw;
  }
  fs::rename(unfinished, file, error);
  if (error) fail_to_write(file, error.value());
}

void ResultFolder::publish_text(const std::string& name, const std::string& text) {
  publish(name, [&](const fs::path& file) { write_text(file, text); });
}

}  // namespace septa
