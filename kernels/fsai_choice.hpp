#pragma once
// Which kernel computes FSAI's rows sooner. Both give the same bits.

#include <optional>
#include <vector>

#include "kernels/csr_matrix.hpp"

namespace septa {

enum class FsaiKernel {
  even,   ///< one launch, with every team sized for the longest row
  skewed  ///< rows are binned by length first, and each bin has its own launch and team size
};

/// Bins hold rows of up to 4, 8, 16, 32 and 64 entries.
inline constexpr int fsai_bins = 5;
SEPTA_HD constexpr int fsai_capacity(int bin) { return 4 << bin; }
SEPTA_HD constexpr int fsai_bin(int length) {
  int bin = 0;
  while (fsai_capacity(bin) < length) ++bin;
  return bin;
}

struct RowSample {
  int length;
  int neighbour;  ///< the node of one of its columns
};

/// A pattern's graph, coarsened to a few nodes of consecutive rows and estimated from a sample.
struct PatternGraph {
  static constexpr int nodes = 8;
  static constexpr int samples_a_node = 64;

  RowLengths lengths;
  std::array<std::array<int, fsai_bins>, nodes> in_bin{};  ///< samples
  std::array<int, nodes> entries{};                        ///< of the sampled rows
  std::array<std::array<int, nodes>, nodes> links{};       ///< from a node's samples to each node

  PatternGraph() = default;
  /// The samples of each node in turn.
  PatternGraph(RowLengths pattern, const std::vector<RowSample>& samples);
};

/// Nothing, unless the pattern is in one of the two clear classes.
std::optional<FsaiKernel> choose_by_rules(RowLengths lengths);
/// By how many places the even kernel would leave idle.
FsaiKernel choose_by_threshold(RowLengths lengths);
/// The graph convolutional network's log-odds that the skewed kernel is the faster.
double odds_for_skewed(const PatternGraph& graph);
inline FsaiKernel choose_by_network(const PatternGraph& graph) {
  return odds_for_skewed(graph) > 0 ? FsaiKernel::skewed : FsaiKernel::even;
}

}  // namespace septa
