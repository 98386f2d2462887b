#pragma once
// Numbered sets of cells, stored as short runs along x, and sums over each.

#include <algorithm>
#include <numeric>

#include "kernels/launch.hpp"
#include "kernels/subdomain.hpp"

namespace septa {

struct CellRun {
  static constexpr int longest = 32;

  Int3 first{};
  int length = 0;
  int region = 0;
  int field = 0;  ///< for regions that span several fields
};

/// This rank's runs. All ranks number the regions alike.
struct RegionList {
  std::vector<CellRun> runs;
  int count = 0;
};

namespace detail {

template <class Body>
struct VisitRun {
  Range layout;
  const CellRun* runs;
  Body body;

  SEPTA_HD void operator()(Cell task) const {
    const CellRun run = runs[task.j];
    if (task.i < run.length) body(layout.shifted(layout.cell(run.first), 0, task.i), run);
  }
};

template <class Term>
struct TotalOfRun {
  using Result = decltype(std::declval<Term>()(Cell{}, CellRun{}));
  Range layout;
  const CellRun* runs;
  Term term;
  Result* totals;

  SEPTA_HD void operator()(Cell n) const {
    const CellRun run = runs[n];
    Result total;
    for (int i = 0; i < run.length; ++i)
      total.include(term(layout.shifted(layout.cell(run.first), 0, i), run));
    totals[n] = total;
  }
};

template <class Result>
struct TotalOfPiece {
  const int* start;
  const Result* below;
  Result* totals;

  SEPTA_HD void operator()(Cell piece) const {
    Result total;
    for (int n = start[piece]; n < start[piece + 1]; ++n) total.include(below[n]);
    totals[piece] = total;
  }
};

}  // namespace detail

template <class B>
class Regions {
 public:
  Regions() = default;
  /// `width` is the most values that a total will have.
  Regions(const Subdomain& domain, RegionList list, int width = 1)
      : domain_(domain), count_(list.count) {
    std::ranges::stable_sort(list.runs, {}, &CellRun::region);
    std::vector<int> start(count_ + 1);
    for (const CellRun& run : list.runs) ++start[run.region + 1];
    std::partial_sum(start.begin(), start.end(), start.begin());
    runs_ = Buffer<B, CellRun>(list.runs);
    of_runs_ = Buffer<B>(runs_.size() * width);
    do {
      Buffer<B, int> pieces(cut_into_pieces(start));
      stages_.push_back({std::move(pieces), Buffer<B>(Index{start.back()} * width)});
    } while (start.back() > count_);
  }

  int count() const { return count_; }

  /// Calls body(cell, its run).
  template <class Body>
  void for_each(const char* name, Body body) const {
    const Box tasks{{}, {CellRun::longest, static_cast<int>(runs_.size()), 1}};
    for_each_cell(B{}, name, Range::packed(tasks),
                  seldom(detail::VisitRun<Body>{domain_, runs_.data(), body}));
  }

  /// For each region, the Totals of term(cell, its run) over all ranks, in device memory that the
  /// next call reuses. Runs are summed, and then short pieces of those sums: in parallel, and in a
  /// fixed order.
  template <class Term>
  const double* total(const char* name, Term term) {
    using Result = typename detail::TotalOfRun<Term>::Result;
    static_assert(Result::sums == 0 || Result::sums == Result::count);
    const auto totals = [](Buffer<B>& values) { return reinterpret_cast<Result*>(values.data()); };
    for_each_cell(B{}, name, Range::flat(static_cast<int>(runs_.size())),
                  seldom(detail::TotalOfRun<Term>{domain_, runs_.data(), term, totals(of_runs_)}));
    Buffer<B>* below = &of_runs_;
    for (Stage& stage : stages_) {
      const detail::TotalOfPiece<Result> piece{stage.start.data(), totals(*below),
                                               totals(stage.totals)};
      for_each_cell(B{}, name, Range::flat(static_cast<int>(stage.start.size()) - 1),
                    seldom(piece));
      below = &stage.totals;
    }
    if (domain_.communicator->size() > 1 && count_ > 0) {
      std::vector<double> own = to_host(below->data(), Result::count);
      domain_.communicator->combine(own, Result::sums * count_);
      B::upload(below->data(), own.data(), own.size() * sizeof(double));
    }
    return below->data();
  }

  std::vector<double> to_host(const double* totals, int width = 1) const {
    std::vector<double> values(static_cast<std::size_t>(count_) * width);
    if (count_ > 0) B::download(values.data(), totals, values.size() * sizeof(double));
    return values;
  }

 private:
  struct Stage {
    Buffer<B, int> start;
    Buffer<B> totals;
  };

  /// Cuts each range of `start` into one piece or more, and leaves in `start` the ranges of pieces.
  static std::vector<int> cut_into_pieces(std::vector<int>& start) {
    constexpr int longest = 64;
    std::vector<int> pieces;
    const int end = start.back();
    for (std::size_t n = 0; n + 1 < start.size(); ++n) {
      const int first = std::exchange(start[n], static_cast<int>(pieces.size()));
      for (int at = first; at == first || at < start[n + 1]; at += longest) pieces.push_back(at);
    }
    start.back() = static_cast<int>(pieces.size());
    pieces.push_back(end);
    return pieces;
  }

  Subdomain domain_;
  int count_ = 0;
  Buffer<B, CellRun> runs_;
  Buffer<B> of_runs_;
  std::vector<Stage> stages_;
};

}  // namespace septa
