// septa-fuzz --parser=NAME FOLDER [FLAG OF libFuzzer]...
// FOLDER is the corpus, and gets the parser's samples. A file in its place is replayed.

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "kernels/error.hpp"
#include "tests/fuzz/parser_checks.hpp"

namespace {

const septa::testing::ParserCheck* chosen = nullptr;

void write_samples(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  for (std::size_t n = 0; n < chosen->samples.size(); ++n)
    std::ofstream(folder / ("sample-" + std::to_string(n)), std::ios::binary) << chosen->samples[n];
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::vector<std::string> words(*arguments, *arguments + *count);
  std::string names;
  for (const auto& check : septa::testing::parser_checks()) {
    if (words.size() > 2 && words[1] == "--parser=" + check.name) chosen = &check;
    names += " " + check.name;
  }
  if (chosen == nullptr || words[2].starts_with('-')) {
    std::cerr << "usage: septa-fuzz --parser=NAME FOLDER [FLAG]...\nparsers:" << names << '\n';
    std::exit(2);
  }
  if (!std::filesystem::is_regular_file(words[2])) write_samples(words[2]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    chosen->run(std::string(bytes, bytes + size));
  } catch (const septa::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
