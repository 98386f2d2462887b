#include <doctest/doctest.h>

#include "kernels/error.hpp"
#include "tests/fuzz/draw.hpp"
#include "tests/fuzz/parser_checks.hpp"

namespace septa::testing {
namespace {

void mutate(std::string& bytes, const std::string& donor, Draw& draw) {
  std::string insert;
  if (draw.one_in(2))
    insert = draw.one_of({"\n", " ", ",", ";", "/", "*",     "-",   "--",         "'",
                          "\"", "#", "(", ")", "[", "]",     "{",   "}",          ":",
                          "&",  ".", "0", "1", "e", "1e999", "nan", "99999999999"});
  else if (draw.one_in(2))
    insert = donor.substr(draw.below(donor.size()), draw.below(12));
  else if (draw.one_in(2))
    insert = static_cast<char>(draw.bits());
  const std::size_t at = draw.below(bytes.size() + 1);
  const std::size_t removed = draw.one_in(2) ? insert.size() : draw.below(3);
  bytes.replace(at, draw.one_in(30) ? bytes.size() : removed, insert);
}

}  // namespace

TEST_CASE("damaged input is read soundly or refused, and nothing else") {
  for (const ParserCheck& check : parser_checks()) {
    CAPTURE(check.name);
    for (const std::string& sample : check.samples) CHECK_NOTHROW(check.run(sample));
    // These three read a whole case each time.
    const bool is_slow =
        check.name == "case" || check.name == "override" || check.name == "expression";
    const int trials = is_slow ? 200 : 3000;
    Draw draw(7);
    int accepted = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::string bytes = check.samples[trial % check.samples.size()];
      for (int edits = draw.below(3); edits >= 0; --edits)
        mutate(bytes, check.samples[draw.below(check.samples.size())], draw);
      try {
        check.run(bytes);
        ++accepted;
      } catch (const InputError&) {
        continue;
      } catch (const std::exception& fault) {
        FAIL_CHECK(std::string(fault.what()), " for: ", bytes);
      }
    }
    // Otherwise the edits are too rough to reach the properties.
    CHECK(accepted > trials / 100);
  }
}

}  // namespace septa::testing
