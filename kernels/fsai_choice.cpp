// scripts/train_fsai_choice.py holds the same formulas, and writes the numbers that they take.

#include "kernels/fsai_choice.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/fsai_trained.hpp"

namespace septa {
namespace {

constexpr int nodes = PatternGraph::nodes;
constexpr double samples = PatternGraph::samples_a_node;

template <std::size_t Width>
using NodeValues = std::array<std::array<double, Width>, nodes>;

int capacity_of(RowLengths lengths) { return fsai_capacity(fsai_bin(lengths.longest)); }

double idle_places(RowLengths lengths) {
  return 1.0 * capacity_of(lengths) * lengths.rows - lengths.entries;
}

NodeValues<trained::features> features_of(const PatternGraph& graph) {
  NodeValues<trained::features> features{};
  for (int node = 0; node < nodes; ++node) {
    for (int bin = 0; bin < fsai_bins; ++bin)
      features[node][bin] = graph.in_bin[node][bin] / samples;
    features[node][fsai_bins] = std::log2(graph.entries[node] / samples) / 2 - 1.5;
    features[node][fsai_bins + 1] = std::log2(capacity_of(graph.lengths)) / 2 - 2;
    features[node][fsai_bins + 2] = std::log2(graph.lengths.rows) / 3 - 5;
  }
  return features;
}

/// D^-½ (A + I) D^-½ (Kipf and Welling, 2017), where A holds the shares of links.
NodeValues<nodes> normalised_adjacency(const PatternGraph& graph) {
  NodeValues<nodes> weight{};
  std::array<double, nodes> scale{};
  for (int p = 0; p < nodes; ++p) {
    for (int q = 0; q < nodes; ++q)
      weight[p][q] = (graph.links[p][q] + graph.links[q][p]) / (2 * samples) + (p == q ? 1 : 0);
    scale[p] = 1 / std::sqrt(std::accumulate(weight[p].begin(), weight[p].end(), 0.0));
  }
  for (int p = 0; p < nodes; ++p)
    for (int q = 0; q < nodes; ++q) weight[p][q] *= scale[p] * scale[q];
  return weight;
}

/// relu(adjacency × input × weights + bias). The bias is the last row of `weights`.
template <std::size_t Inputs>
NodeValues<trained::hidden> convolve(
    const NodeValues<nodes>& adjacency, const NodeValues<Inputs>& input,
    const std::array<double, (Inputs + 1) * trained::hidden>& weights) {
  NodeValues<trained::hidden> output{};
  for (int node = 0; node < nodes; ++node) {
    std::array<double, Inputs + 1> mixed{};
    mixed.back() = 1;
    for (int other = 0; other < nodes; ++other)
      for (std::size_t in = 0; in < Inputs; ++in)
        mixed[in] += adjacency[node][other] * input[other][in];
    for (std::size_t in = 0; in <= Inputs; ++in)
      for (int out = 0; out < trained::hidden; ++out)
        output[node][out] += mixed[in] * weights[in * trained::hidden + out];
    for (double& value : output[node]) value = std::max(value, 0.0);
  }
  return output;
}

}  // namespace

PatternGraph::PatternGraph(RowLengths pattern, const std::vector<RowSample>& samples)
    : lengths(pattern) {
  for (std::size_t n = 0; n < samples.size(); ++n) {
    const std::size_t node = n / samples_a_node;
    ++in_bin[node][fsai_bin(samples[n].length)];
    entries[node] += samples[n].length;
    ++links[node][samples[n].neighbour];
  }
}

std::optional<FsaiKernel> choose_by_rules(RowLengths lengths) {
  if (fsai_bin(lengths.longest) == 0 || idle_places(lengths) <= trained::surely_even_up_to)
    return FsaiKernel::even;
  const double filled = lengths.entries / (1.0 * capacity_of(lengths) * lengths.rows);
  if (filled <= 0.25 && idle_places(lengths) >= trained::surely_skewed_from)
    return FsaiKernel::skewed;
  return std::nullopt;
}

FsaiKernel choose_by_threshold(RowLengths lengths) {
  const double waste = idle_places(lengths) * capacity_of(lengths);
  return waste > trained::waste_threshold ? FsaiKernel::skewed : FsaiKernel::even;
}

/// Two convolutions, the mean over the nodes, and a two-way softmax, of which only the difference
/// of the two scores matters.
double odds_for_skewed(const PatternGraph& graph) {
  const NodeValues<nodes> adjacency = normalised_adjacency(graph);
  const auto first = convolve(adjacency, features_of(graph), trained::first_layer);
  double odds = trained::readout.back();
  for (const auto& node : convolve(adjacency, first, trained::second_layer))
    odds += std::inner_product(node.begin(), node.end(), trained::readout.begin(), 0.0) / nodes;
  return odds;
}

}  // namespace septa
