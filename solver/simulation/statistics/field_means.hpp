#pragma once

#include "solver/simulation/statistics/field_source.hpp"
#include "solver/simulation/statistics/time_average.hpp"

namespace septa {

/// The mean and the variance over time in each cell, by the pairwise update of Chan, Golub and
/// LeVeque. A cell that a solid covers at times has them over the time that it is in the fluid.
template <class B>
class FieldMeans final : public TimeAverage {
 public:
  FieldMeans(FieldSource<B>& source, const Problem& problem);

  /// The means, variances and covariances. Before the start, they are the present field and 0.
  std::vector<Field> fields() const;
  void archive(const ArchiveGroup& state) override;

  struct Moments {
    std::string name;
    std::vector<int> conductors;
    Buffer<B> mean;
    Buffer<B> squares;   ///< the integral of the squared distance from it
    Buffer<B> previous;  ///< the last two samples
    Buffer<B> older;
    Buffer<B> exposure;  ///< each cell's own duration; empty if the masks never change
  };

 private:
  struct Pair {
    std::string name;
    std::array<const Moments*, 2> fields;
    Buffer<B> products;  ///< the integral of that of their distances from their means
  };

  void add(const IntervalRule& rule) override;

  FieldSource<B>& source_;
  std::vector<Moments> moments_;
  std::vector<Pair> pairs_;
  Buffer<B> partner_;  ///< the present values of a pair's first field
  double duration_ = 0;
};

}  // namespace septa
