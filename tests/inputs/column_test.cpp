#include "tests/inputs/support.hpp"

namespace septa::testing {
namespace {

constexpr const char* shuffled_rows =
    "2.5,1.5,6\n0.5,0.5,1\n0.5,1.5,4\n1.5,0.5,2\n2.5,0.5,3\n1.5,1.5,5\n";

void check_table_read(const std::string& text, const std::string& keys = "") {
  const Scratch scratch;
  CAPTURE(text);
  CHECK(all_of(source_of("{" + keys + "file: " + scratch.write("f.csv", text) + "}")) ==
        std::vector<double>{1, 2, 3, 4, 5, 6});
}

void check_table_refused(const std::string& text, const std::vector<std::string>& parts) {
  const Scratch scratch;
  CAPTURE(text);
  check_refused({"scalars.T.source.file=" + scratch.write("f.csv", text)}, parts);
}

}  // namespace

TEST_CASE("columns of positions or indices put each row in its cell") {
  for (const std::string header :
       {"x,y,k\n", "Survey\nX (m), Y (m), k [m/s]\n", "\"x\",\"y\",\"z\"\n"})
    check_table_read(header + shuffled_rows);
  check_table_read("j;k;i\n1;1,0;1\n2;4,0;1\n1;2,0;2\n2;5,0;2\n1;3,0;3\n2;6,0;3\n");
  check_table_read("i j v\n0 0 1\n0 1 4\n1 0 2\n1 1 5\n2 0 3\n2 1 6\n");
}

TEST_CASE("a column is chosen by its name") {
  const std::string rows = "0,9,1\n1,9,2\n2,9,3\n3,9,4\n4,9,5\n5,9,6\n";
  check_table_read("id,phi,heat rate (W)\n" + rows, "dataset: Heat Rate, ");
  check_table_read("id,phi,source\n" + rows);
  check_table_read(",k\n0,1\n1,2\n2,3\n3,4\n4,5\n5,6\n");  // as pandas writes it
  check_table_read("k (mD)\n1\n2\n3\n4\n5\n6\n", "dataset: k, ");
  check_table_refused("id,phi,k\n" + rows, {"dataset key", "id, phi, k"});
  check_table_refused("a,a,k\n" + rows, {"several columns named 'a'"});
}

TEST_CASE("columns of labels and a row of units are passed over") {
  check_table_read("x,y,k\nm,m,mD\n" + std::string(shuffled_rows));
  check_table_read(
      "Rock\nwell;k;note\nA1;1,0;fine sand\nA2;2;\nB;3;ok\nB;4;\nB;5;\"a;b\"\nB;6;ok\n");
  check_table_read("k,note\n1,a\n2,b\n3,c\n4,d\n5,e\n6,f\n");
  check_table_read("k,facies\n1,éboulis\n2,песок\n3,砂\n4,d\n5,e\n6,f\n");
  check_table_read("x,y,note,k\n.5,1.5,,4\n1.5,1.5,,5\n2.5,1.5,,6\n.5,.5,,1\n1.5,.5,,2\n2.5,.5,,3");
  // A column of values that are all spoilt must not leave its neighbour as the only one.
  for (const std::string spoilt : {"about 5", "5m", "n/a", "≈5", "５"}) {
    std::string text = "phi,k\n";
    for (int row = 0; row < 6; ++row) text += "0.2," + spoilt + "\n";
    check_table_refused(text, {"line 2", "not a number"});
  }
}

TEST_CASE("a table that does not give each cell once is refused") {
  const std::string five = std::string("x,y,k\n") + (shuffled_rows + 10);
  check_table_refused(five, {"5 rows", "6 cells"});
  check_table_refused(five + "0.6,0.5,6\n", {"line 7", "same cell as line 2"});
  check_table_refused(five + "3.5,1.5,6\n", {"line 7", "x is 3.5", "from 0 to 3"});
  check_table_refused(five + "2.5,,6\n", {"line 7", "2 numbers", "3 columns"});
  check_table_refused("x,y,k\n0.5,0.5,1\n1.5,0.5,2\n", {"2 rows", "6 cells"});
  check_table_refused(std::string("x,b,source\n") + shuffled_rows, {"no position along y"});
}

}  // namespace septa::testing
