#include "tests/inputs/support.hpp"

#include <zlib.h>

#include <cstdlib>
#include <fstream>

#include "kernels/error.hpp"

namespace septa::testing {
namespace {

constexpr const char* plate_text = R"(grid:
  cells: [3, 2]
  size: [3, 2]
scalars:
  T:
    conductivity: 1
)";

void check_message(const std::string& text, const Overrides& overrides,
                   const std::vector<std::string>& parts) {
  std::string input = text.substr(0, 200);
  for (const std::string& assignment : overrides) input += " --set " + assignment.substr(0, 200);
  CAPTURE(input);
  try {
    parse_case(text, "case.yaml", overrides);
    FAIL_CHECK("the case was accepted");
  } catch (const InputError& error) {
    const std::string message = error.what();
    CAPTURE(message);
    for (const std::string& part : parts)
      CHECK_MESSAGE(message.find(part) != std::string::npos, part);
  }
}

}  // namespace

Case plate(const Overrides& overrides) { return parse_case(plate_text, "case.yaml", overrides); }

FieldValue source_of(const std::string& value, Overrides overrides) {
  overrides.insert(overrides.end(), {"time.end=10", "scalars.T.source=" + value});
  return plate(overrides).problem.scalars.at(0).equation.source;
}

std::vector<double> all_of(const FieldValue& value) {
  const CellData& data = *value.data.at(0);
  return data.read({{}, data.shape()});
}

void check_refused(const Overrides& overrides, const std::vector<std::string>& parts) {
  check_message(plate_text, overrides, parts);
}

void check_text_refused(const std::string& text, const std::vector<std::string>& parts) {
  check_message(text, {}, parts);
}

std::string to_utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const char high = static_cast<char>(unit >> 8U);
    const char low = static_cast<char>(unit & 0xffU);
    bytes += {big_endian ? high : low, big_endian ? low : high};
  }
  return bytes;
}

Scratch::Scratch() {
  std::string name = (std::filesystem::temp_directory_path() / "septa-XXXXXX").string();
  REQUIRE(mkdtemp(name.data()) != nullptr);
  folder_ = std::filesystem::canonical(name);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, const std::string& bytes) const {
  gzFile file = gzopen(path(name).c_str(), name.ends_with(".gz") ? "wb" : "wbT");
  REQUIRE(file != nullptr);
  gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
  REQUIRE(gzclose(file) == Z_OK);
  return path(name);
}

std::string Scratch::read(const std::string& name) const {
  std::ifstream file(path(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace septa::testing
