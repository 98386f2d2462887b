// Public data sets, as published, against the figures that come with them.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <sstream>

#include "inputs/files/matrix_market.hpp"
#include "kernels/error.hpp"
#include "tests/inputs/support.hpp"

namespace septa::testing {
namespace {

/// Empty, after a message that CTest takes for a skip, if the data is not to hand.
std::string reference_folder(const std::string& name) {
  if (const char* root = std::getenv("SEPTA_REFERENCE_DATA"))
    return std::string(root) + "/" + name + "/";
  MESSAGE("SKIPPED: SEPTA_REFERENCE_DATA is not set");
  return "";
}

Problem reservoir(const std::string& cells, const std::string& permeability, Overrides more = {}) {
  more.insert(more.begin(), {"grid={size: [1, 1, 1], cells: " + cells + "}", "scalars=null",
                             "flow={model: darcy, permeability: {file: " + permeability + "}}"});
  return plate(more).problem;
}

const VectorValue& permeability(const Problem& problem) {
  return problem.flow.pressure.conductivity.diagonal;
}

void check_statistics(const FieldValue& field, double least, double most, double mean) {
  const std::vector<double> values = all_of(field);
  // The least values are published to three digits.
  CHECK(*std::min_element(values.begin(), values.end()) ==
        doctest::Approx(least).epsilon(2e-3).scale(1e-12));
  CHECK(*std::max_element(values.begin(), values.end()) ==
        doctest::Approx(most).epsilon(1e-5).scale(0));
  CHECK(std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()) ==
        doctest::Approx(mean).epsilon(3e-6).scale(0));
}

void check_permeability(const Problem& problem, double least, double most, double mean,
                        double vertical) {
  check_statistics(permeability(problem)[0], least, most, mean);
  check_statistics(permeability(problem)[1], least, most, mean);
  check_statistics(permeability(problem)[2], vertical * least, vertical * most, vertical * mean);
}

std::ptrdiff_t count_of(const FieldValue& field, double value) {
  const std::vector<double> values = all_of(field);
  return std::count(values.begin(), values.end(), value);
}

}  // namespace

TEST_SUITE("reference-data" * doctest::skip()) {
  TEST_CASE("a CAD part holds the volume that its triangles enclose") {
    const std::string folder = reference_folder("stl");
    if (folder.empty()) return;
    const Case input = plate({"grid={cells: [2, 2, 2], origin: [-2, -2, -2], size: [4, 4, 4]}",
                              "grid.solids.block.file=" + folder + "angle_block.STL"});
    // A Kronecker sequence fills a box of volume 2.1 around it.
    constexpr int points = 200'000;
    double inside = 0;
    for (int n = 0; n < points; ++n)
      inside += input.problem.solids.at(0).inside.at(
          {1.5 * std::fmod(n * std::sqrt(2.0), 1) - 0.75, std::fmod(n * std::sqrt(3.0), 1),
           -1.4 * std::fmod(n * std::sqrt(5.0), 1)},
          0);
    // By the divergence theorem, the sum of det(a, b, c)/6 over the file's triangles.
    CHECK(2.1 * inside / points == doctest::Approx(1.1455225).epsilon(1e-3));
  }

  TEST_CASE("the Egg model, from its includes and from its deck") {
    const std::string folder = reference_folder("fields/egg");
    if (folder.empty()) return;
    const std::string deck = folder + "Egg_Model_ECL.DATA";
    for (const auto& [rock, active] :
         {std::pair(folder + "mDARCY.INC", folder + "ACTIVE.INC"), std::pair(deck, deck)}) {
      const Problem egg = reservoir("[60, 60, 7]", rock, {"grid.active.file=" + active});
      if (rock != deck) check_permeability(egg, 53.9, 7000, 1134.912, 0.1);
      // The deck gives values to its active cells alone.
      CHECK(std::ranges::count_if(all_of(permeability(egg)[0]), [](double k) { return k > 0; }) ==
            (rock == deck ? 18553 : 25200));
      CHECK(count_of(egg.active, 1) == 18553);
    }
  }

  TEST_CASE("SPE9, from its include and from its deck") {
    const std::string folder = reference_folder("fields/spe9");
    if (folder.empty()) return;
    for (const std::string name : {"PERMVALUES.DATA", "SPE9.DATA"}) {
      const Problem spe9 = reservoir(
          "[24, 25, 15]", folder + name,
          {"flow.storage={dataset: PORO, file: " + folder + "SPE9.DATA}",
           "grid.size=[7200, 7500, 359]",
           "grid.stretch.z.widths=[100, 50, 20, 18, 19, 12, 18, 8, 8, 14, 16, 15, 26, 15, 20]"});
      check_permeability(spe9, 0.00307, 10053.8, 108.0824, 0.01);
      CHECK(permeability(spe9)[0].at({}, 0, {0, 0, 14}) == 49.29276);  // the file's first value
      CHECK(spe9.flow.pressure.capacity.at({}, 0, {0, 0, 14}) == 0.087);
    }
  }

  TEST_CASE("SPE10 model 1, from its include and from its deck") {
    const std::string folder = reference_folder("fields/spe10_model1");
    if (folder.empty()) return;
    for (const std::string name : {"PERM_SPE10MODEL1.INC", "SPE10_MODEL1.DATA"})
      check_permeability(reservoir("[100, 1, 20]", folder + name), 0.001, 998.9154, 162.8975, 1);
  }

  TEST_CASE("SPE10 model 2") {
    const std::string folder = reference_folder("fields/spe10_model2");
    if (folder.empty()) return;
    const Problem spe10 = reservoir("[60, 220, 85]", folder + "spe_perm.dat.gz",
                                    {"flow.storage.file=" + folder + "spe_phi.dat.gz"});
    check_statistics(permeability(spe10)[0], 6.65e-4, 2e4, 355.5915);
    check_statistics(permeability(spe10)[1], 6.65e-4, 2e4, 355.5915);
    check_statistics(permeability(spe10)[2], 6.65e-8, 6e3, 58.4331);
    const FieldValue& porosity = spe10.flow.pressure.capacity;
    check_statistics(porosity, 0, 0.5, 0.170597);
    CHECK(count_of(porosity, 0) == 27579);
  }

  TEST_CASE("each public matrix has the size that its index gives") {
    const std::string folder = reference_folder("matrices");
    if (folder.empty()) return;
    std::ifstream index(folder + "index.csv");
    int matrices = 0;
    for (std::string line; std::getline(index, line);) {
      std::vector<std::string> fields;
      std::istringstream cells(line);
      for (std::string cell; std::getline(cells, cell, ',');) fields.push_back(cell);
      if (fields.empty() || !fields[0].ends_with(".mtx")) continue;
      CAPTURE(line);
      ++matrices;
      if (fields[1].find("complex") != std::string::npos) {
        CHECK_THROWS_AS(inputs::read_matrix_market(folder + fields[0], {}), InputError);
        continue;
      }
      const SparseMatrix matrix = inputs::read_matrix_market(folder + fields[0], {});
      const auto zeros = std::count(matrix.value.begin(), matrix.value.end(), 0.0);
      CHECK(matrix.rows == std::stoi(fields[2]));
      CHECK(matrix.columns == std::stoi(fields[3]));
      if (fields[1].starts_with("array")) {
        CHECK(std::ssize(matrix.value) - zeros == std::stoi(fields[5]));
      } else {
        CHECK(std::ssize(matrix.value) == std::stoi(fields[5]));
        CHECK(zeros == std::stoi(fields[6]));
      }
    }
    CHECK(matrices > 0);
  }
}

}  // namespace septa::testing
