#include "inputs/files/numpy_archive.hpp"

#include <fmt/core.h>
#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <map>

#include "inputs/files/numpy_field.hpp"

namespace septa::inputs {
namespace {

constexpr std::string_view member_suffix = ".npy";

using Zip = std::unique_ptr<void, int (*)(unzFile)>;

[[noreturn]] void refuse_damaged(const std::string& path, const Origin& origin) {
  refuse(origin, fmt::format("is {}, a zip archive that is damaged or cut short. Save or copy it "
                             "again.",
                             path));
}

Zip open_zip(const std::string& path, const Origin& origin) {
  Zip zip(unzOpen64(path.c_str()), unzClose);
  if (!zip) refuse_damaged(path, origin);
  return zip;
}

class MemberStream final : public ByteStream {
 public:
  MemberStream(const std::string& path, const std::string& name, std::size_t limit,
               const Origin& origin)
      : path_(path), origin_(origin), zip_(open_zip(path, origin)) {
    const std::string member = name + std::string(member_suffix);
    constexpr int match_case = 1;
    unz_file_info64 entry{};
    if (unzLocateFile(zip_.get(), member.c_str(), match_case) != UNZ_OK ||
        unzGetCurrentFileInfo64(zip_.get(), &entry, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK ||
        entry.uncompressed_size == 0 || unzOpenCurrentFile(zip_.get()) != UNZ_OK)
      refuse_damaged(path, origin);
    left_ = entry.uncompressed_size;
    if (left_ > limit)
      refuse(origin, fmt::format("is {}, whose array '{}' holds over {} MiB, the limit for this "
                                 "grid. Check grid.cells.",
                                 path, name, limit >> 20U));
  }

  std::size_t read(char* to, std::size_t count) override {
    count = std::min(count, left_);
    if (count == 0) return 0;
    left_ -= count;
    // Closing compares the checksum.
    if (unzReadCurrentFile(zip_.get(), to, count) != static_cast<int>(count) ||
        (left_ == 0 && unzCloseCurrentFile(zip_.get()) != UNZ_OK))
      refuse_damaged(path_, origin_);
    return count;
  }

 private:
  std::string path_;
  Origin origin_;
  Zip zip_;
  std::size_t left_ = 0;
};

class NumpyArchive final : public FieldFile {
 public:
  NumpyArchive(std::string path, std::size_t limit, Keep keep, const Origin& origin)
      : path_(std::move(path)), limit_(limit), keep_(keep) {
    const Zip zip = open_zip(path_, origin);
    int status = unzGoToFirstFile(zip.get());
    for (; status == UNZ_OK; status = unzGoToNextFile(zip.get())) {
      std::array<char, 256> name{};
      unzGetCurrentFileInfo64(zip.get(), nullptr, name.data(), name.size() - 1, nullptr, 0, nullptr,
                              0);
      const std::string_view member = name.data();
      if (member.ends_with(member_suffix))
        names_.emplace_back(member.substr(0, member.size() - member_suffix.size()));
    }
    if (status != UNZ_END_OF_LIST_OF_FILE) refuse_damaged(path_, origin);
    if (names_.empty())
      refuse(origin,
             fmt::format("is {}, a zip archive without NumPy arrays. Unpack it, or if it is "
                         "a workbook, save the sheet as CSV.",
                         path_));
  }

  FileArray array(const ArrayRequest& request) const override {
    const std::string name = choose_array(names_, names_, request, path_, "array");
    auto& member = members_[name];
    if (!member) member = open_numpy_field(member_bytes(name, request.origin));
    ArrayRequest of_member = request;
    of_member.dataset.clear();
    return {member->array(of_member).data, name};
  }

 private:
  ByteSource member_bytes(const std::string& name, const Origin& origin) const {
    const ByteSource member{fmt::format("{} ({})", path_, name), origin,
                            [path = path_, name, limit = limit_, origin] {
                              return std::make_unique<MemberStream>(path, name, limit, origin);
                            }};
    return keep_ == Keep::everything ? held_in_memory(member) : while_unchanged(member, path_);
  }

  std::string path_;
  std::size_t limit_;
  Keep keep_;
  Words names_;
  mutable std::map<std::string, std::shared_ptr<const FieldFile>> members_;
};

}  // namespace

bool is_zip(std::string_view start) { return start.starts_with("PK\x03\x04"); }

std::shared_ptr<const FieldFile> open_numpy_archive(const std::string& path, std::size_t limit,
                                                    Keep keep, const Origin& origin) {
  return std::make_shared<NumpyArchive>(path, limit, keep, origin);
}

}  // namespace septa::inputs
