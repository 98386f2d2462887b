#pragma once

#include <cmath>
#include <vector>

namespace septa {

/// A sum of signed contributions, and the sum of their sizes.
struct Budget {
  double net = 0;
  double gross = 0;

  void add(const Budget& other, double weight = 1) {
    net += weight * other.net;
    gross += weight * other.gross;
  }
  /// |net| / gross, and 0 if nothing moved.
  double imbalance() const { return gross > 0 ? std::abs(net) / gross : 0; }
};

/// Rates into the domain.
struct Inflows {
  std::vector<double> through;  ///< by boundary number
  Budget total;                 ///< of boundaries and sources
};

}  // namespace septa
