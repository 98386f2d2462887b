#include "kernels/factored_lines.hpp"

#include "kernels/launch.hpp"

#ifdef __CUDACC__
#include "kernels/cuda/factored_lines.cuh"
#endif

namespace septa {
namespace {

#ifdef __CUDACC__
template <class Real>
void update_lines(const Range& range, int axis, const LineFactor<Real>* factors,
                  const LineUpdate<Real>& update) {
  (axis == 1 ? cuda::update_factored_lines<1, Real>
             : cuda::update_factored_lines<2, Real>)(range, factors, update);
}
#else
/// A bundle of this many lines stays in the cache between its two sweeps.
constexpr int bundle_width = 64;

template <class Real>
void update_bundle(Index first, int width, Index stride, int length,
                   const LineFactor<Real>* factors, const LineUpdate<Real> update) {
  std::array<Real, bundle_width> last{};
  for (int n = 0; n < length; ++n) {
    const LineFactor<Real> factor = factors[n];
    const Index row = first + n * stride;
    SEPTA_INDEPENDENT
    for (int lane = 0; lane < width; ++lane) {
      const Real rhs = update.next[row + lane] - update.guess(row + lane);
      update.next[row + lane] = last[lane] = factor.scale * rhs + factor.down * last[lane];
    }
  }
  for (int n = length - 1; n >= 0; --n) {
    const Real up = factors[n].up;
    const Index row = first + n * stride;
    SEPTA_INDEPENDENT
    for (int lane = 0; lane < width; ++lane) {
      last[lane] = update.next[row + lane] + up * last[lane];
      update.next[row + lane] = update.start[row + lane] + (update.guess(row + lane) + last[lane]);
    }
  }
}

template <class Real>
void update_lines(const Range& range, int axis, const LineFactor<Real>* factors,
                  const LineUpdate<Real>& update) {
  const Box& box = range.box;
  const int outer = 3 - axis;
  const int per_plane = (box.extent(0) + bundle_width - 1) / bundle_width;
  cpu::share(per_plane * box.extent(outer), [&](int n) {
    Int3 start = box.begin;
    start[0] += n % per_plane * bundle_width;
    start[outer] += n / per_plane;
    update_bundle(range.cell(start), std::min(bundle_width, box.end[0] - start[0]),
                  range.stride[axis], box.extent(axis), factors, update);
  });
}
#endif

}  // namespace

template <class B>
FactoredLines<B>::FactoredLines(const Subdomain& domain)
    : factors_(std::max({longest_factored_line, domain.cells(1), domain.cells(2)})) {}

template <class B>
template <class Real>
void FactoredLines<B>::solve(const Range& range, int axis, const std::vector<TridiagonalRow>& rows,
                             const LineUpdate<Real>& update) {
  if (range.box.empty()) return;
  const std::vector<LineFactor<Real>> factors = factor_line<Real>(rows);
  auto* stored = reinterpret_cast<LineFactor<Real>*>(factors_.data());
  B::upload(stored, factors.data(), factors.size() * sizeof factors[0]);
  update_lines(range, axis, stored, update);
}

template class FactoredLines<CompiledBackend>;
template void FactoredLines<CompiledBackend>::solve(const Range&, int,
                                                    const std::vector<TridiagonalRow>&,
                                                    const LineUpdate<double>&);
template void FactoredLines<CompiledBackend>::solve(const Range&, int,
                                                    const std::vector<TridiagonalRow>&,
                                                    const LineUpdate<float>&);

}  // namespace septa
