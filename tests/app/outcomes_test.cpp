#include "app/verify/outcomes.hpp"

#include <doctest/doctest.h>

namespace septa::verification {

TEST_CASE("the report of verify marks each failure, and only failures") {
  const Outcome good{"good", "", {{"near", 1, 1, 0}}};
  const Outcome wrong{"wrong", "", {{"far", 2.75, 2.5, 0.125}}};
  const Outcome diverged{"diverged", "", {}, "T < 0"};
  const auto shows = [](const std::vector<Outcome>& outcomes, const char* markup) {
    return report_of(outcomes, "").find(markup) != std::string::npos;
  };

  CHECK_FALSE(shows({good}, R"(class="bad")"));
  CHECK_FALSE(shows({good}, "FAILED"));
  CHECK(shows({good, wrong}, R"(<p class="bad">)"));
  CHECK(shows({good, wrong}, "<td>2.75</td><td>2.5</td><td>0.25</td><td>0.12</td><td>FAILED</td>"));
  CHECK(shows({diverged}, "FAILED: T &lt; 0"));
}

}  // namespace septa::verification
