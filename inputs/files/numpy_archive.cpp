#include "inputs/files/numpy_archive.hpp"

#include <fmt/core.h>
#include <minizip/unzip.h>

#include <array>
#include <map>

#include "inputs/files/numpy_field.hpp"

namespace septa::inputs {
namespace {

constexpr std::string_view member_suffix = ".npy";

class NumpyArchive final : public FieldFile {
 public:
  NumpyArchive(std::string path, std::size_t limit, const Origin& origin)
      : path_(std::move(path)), limit_(limit) {
    const Zip zip = open(origin);
    int status = unzGoToFirstFile(zip.get());
    for (; status == UNZ_OK; status = unzGoToNextFile(zip.get())) {
      std::array<char, 256> name{};
      unzGetCurrentFileInfo64(zip.get(), nullptr, name.data(), name.size() - 1, nullptr, 0, nullptr,
                              0);
      const std::string_view member = name.data();
      if (member.ends_with(member_suffix))
        names_.emplace_back(member.substr(0, member.size() - member_suffix.size()));
    }
    if (status != UNZ_END_OF_LIST_OF_FILE) damaged(origin);
    if (names_.empty())
      refuse(origin,
             fmt::format("is {}, a zip archive without NumPy arrays. Unpack it, or if it is "
                         "a workbook, save the sheet as CSV.",
                         path_));
  }

  FileArray array(const ArrayRequest& request) const override {
    const std::string name = choose_array(names_, names_, request, path_, "array");
    auto& member = members_[name];
    if (!member)
      member = open_numpy_field(fmt::format("{} ({})", path_, name), unpack(name, request.origin));
    ArrayRequest of_member = request;
    of_member.dataset.clear();
    return {member->array(of_member).data, name};
  }

 private:
  using Zip = std::unique_ptr<void, int (*)(unzFile)>;

  [[noreturn]] void damaged(const Origin& origin) const {
    refuse(origin, fmt::format("is {}, a zip archive that is damaged or cut short. Save or copy it "
                               "again.",
                               path_));
  }

  Zip open(const Origin& origin) const {
    Zip zip(unzOpen64(path_.c_str()), unzClose);
    if (!zip) damaged(origin);
    return zip;
  }

  std::string unpack(const std::string& name, const Origin& origin) const {
    const Zip zip = open(origin);
    const std::string member = name + std::string(member_suffix);
    constexpr int match_case = 1;
    if (unzLocateFile(zip.get(), member.c_str(), match_case) != UNZ_OK ||
        unzOpenCurrentFile(zip.get()) != UNZ_OK)
      damaged(origin);
    std::string bytes;
    std::string chunk(1U << 18U, '\0');
    while (const int count = unzReadCurrentFile(zip.get(), chunk.data(), chunk.size())) {
      if (count < 0) damaged(origin);
      bytes.append(chunk, 0, count);
      if (bytes.size() > limit_)
        refuse(origin, fmt::format("is {}, whose array '{}' holds over {} MiB, the limit for this "
                                   "grid. Check grid.cells.",
                                   path_, name, limit_ >> 20U));
    }
    // Closing compares the checksum.
    if (unzCloseCurrentFile(zip.get()) != UNZ_OK || bytes.empty()) damaged(origin);
    return bytes;
  }

  std::string path_;
  std::size_t limit_;
  Words names_;
  mutable std::map<std::string, std::shared_ptr<const FieldFile>> members_;
};

}  // namespace

bool is_zip(std::string_view start) { return start.starts_with("PK\x03\x04"); }

std::shared_ptr<const FieldFile> open_numpy_archive(const std::string& path, std::size_t limit,
                                                    const Origin& origin) {
  return std::make_shared<NumpyArchive>(path, limit, origin);
}

}  // namespace septa::inputs
