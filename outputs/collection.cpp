#include "outputs/collection.hpp"

#include <fmt/core.h>

#include <string_view>

namespace septa {
namespace {

constexpr std::string_view opening = R"(<?xml version="1.0" encoding="UTF-8"?>
<VTKFile type="Collection" version="0.1">
  <Collection>
)";
constexpr std::string_view closing = R"(  </Collection>
</VTKFile>
)";

std::string xml_escaped(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    switch (letter) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

}  // namespace

Collection::Collection(const std::filesystem::path& file) : file_(file) {
  file_.append(fmt::format("{}{}", opening, closing));
}

void Collection::add(double time, const std::string& frame) {
  const std::string entry =
      fmt::format("    <DataSet timestep=\"{}\" file=\"{}\"/>\n", time, xml_escaped(frame));
  const Index closing_offset = file_.size() - static_cast<Index>(closing.size());
  // Blanks secure the space first: if the disk is full, the closing tags are still in place.
  file_.append(std::string(entry.size(), ' '));
  file_.overwrite(closing_offset, fmt::format("{}{}", entry, closing));
}

}  // namespace septa
