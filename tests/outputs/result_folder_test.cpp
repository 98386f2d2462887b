#include "outputs/result_folder.hpp"

#include <doctest/doctest.h>

#include "kernels/error.hpp"
#include "tests/outputs/scratch_folder.hpp"

namespace septa {
namespace {

using Earlier = ResultFolder::Earlier;

void leave_results(const ScratchFolder& scratch, const std::string& text, Earlier earlier) {
  ResultFolder folder(scratch / "out", {}, earlier);
  folder.publish_text("summary.json", text);
  folder.publish_text("slices/mid/000000.vtr", text);
  folder.publish_text("lines/a.csv", text);
}

}  // namespace

TEST_CASE("earlier results") {
  const ScratchFolder scratch;
  leave_results(scratch, "first", Earlier::refuse);
  write_text(scratch / "out/lines/mine.csv", "mine");

  SUBCASE("are kept unless the user says otherwise") {
    CHECK_THROWS_AS(ResultFolder(scratch / "out", {}, Earlier::refuse), InputError);
    CHECK(scratch.read("out/summary.json") == "first");
  }
  SUBCASE("are removed with the folders that they leave empty") {
    const ResultFolder folder(scratch / "out", {"summary.json"}, Earlier::remove);
    CHECK_FALSE(scratch.has("out/summary.json"));
    CHECK_FALSE(scratch.has("out/lines/a.csv"));
    CHECK_FALSE(scratch.has("out/slices"));
  }
  SUBCASE("are moved aside, each run to its own folder") {
    leave_results(scratch, "second", Earlier::move_aside);
    leave_results(scratch, "third", Earlier::move_aside);
    CHECK(scratch.read("out/earlier-1/slices/mid/000000.vtr") == "first");
    CHECK(scratch.read("out/earlier-2/slices/mid/000000.vtr") == "second");
    CHECK(scratch.read("out/slices/mid/000000.vtr") == "third");
  }
  SUBCASE("all stay if one of the user's files is in the way") {
    CHECK_THROWS_AS(ResultFolder(scratch / "out", {"lines/mine.csv"}, Earlier::remove), InputError);
    CHECK(scratch.read("out/summary.json") == "first");
  }
  SUBCASE("do not count once the user has deleted them") {
    for (const char* name : {"out/summary.json", "out/slices", "out/lines/a.csv"})
      std::filesystem::remove_all(scratch / name);
    CHECK_NOTHROW(leave_results(scratch, "second", Earlier::refuse));
  }
  CHECK(scratch.read("out/lines/mine.csv") == "mine");
}

TEST_CASE("a damaged manifest removes nothing outside its folder") {
  const ScratchFolder scratch;
  leave_results(scratch, "first", Earlier::refuse);
  write_text(scratch / "precious", "mine");
  write_text(scratch / "out/.septa-files",
             "../precious\nlines/../../precious\n\n.\n" + (scratch / "precious").string());

  const ResultFolder folder(scratch / "out", {}, Earlier::remove);

  CHECK(scratch.read("precious") == "mine");
}

TEST_CASE("one run at a time holds a folder") {
  const ScratchFolder scratch;
  {
    const ResultFolder first(scratch / "out", {}, Earlier::refuse);
    CHECK_THROWS_AS(ResultFolder(scratch / "out", {}, Earlier::remove), InputError);
  }
  CHECK_NOTHROW(ResultFolder(scratch / "out", {}, Earlier::remove));
}

TEST_CASE("a file that could not be completed does not appear") {
  const ScratchFolder scratch;
  ResultFolder folder(scratch / "out", {}, Earlier::refuse);
  const auto write_half = [](const std::filesystem::path& file) {
    write_text(file, "half");
    throw ResourceError("disk full");
  };
  CHECK_THROWS_AS(folder.publish("final.h5", write_half), ResourceError);
  CHECK_FALSE(scratch.has("out/final.h5"));
  CHECK_FALSE(scratch.has("out/final.h5.part"));
}

TEST_CASE("a name from a case cannot be a path") {
  for (const char* name : {"", ".", "..", "../up", "/top", "two\nlines"})
    CHECK_THROWS_AS(plain_file_name(name), InputError);
  CHECK(plain_file_name("près du mur, 2.5 m") == "près du mur, 2.5 m");
}

}  // namespace septa
