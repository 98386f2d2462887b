#include <filesystem>
#include <fstream>

#include "bench/sample_matrices.hpp"
#include "inputs/files/matrix_market.hpp"

namespace septa::bench {

std::vector<SampleMatrix> real_matrices(const Options& options) {
  enum Column { file, header, rows, columns, zero_diagonals = 8, definite = 10 };
  const std::filesystem::path folder = std::filesystem::path(options.reference_data) / "matrices";
  std::vector<SampleMatrix> matrices;
  std::ifstream index(folder / "index.csv");
  if (options.reference_data.empty() || !index)
    Table::skip("real matrices", "SEPTA_REFERENCE_DATA holds no matrices/index.csv");
  for (std::string line; std::getline(index, line);) {
    std::vector<std::string> cells(1);
    for (const char letter : line)
      letter == ',' ? void(cells.emplace_back()) : cells.back().push_back(letter);
    if (cells.size() <= definite || cells[zero_diagonals] != "0" || cells[rows] != cells[columns] ||
        cells[header].find("complex") != std::string::npos)
      continue;
    const std::filesystem::path path = folder / cells[file];
    const SparseMatrix read = inputs::read_matrix_market(path, {"", "The matrix", ""});
    matrices.push_back(
        {path.stem(), {{read.start, read.column}, read.value}, cells[definite] == "yes"});
  }
  return matrices;
}

}  // namespace septa::bench
