// Single precision would lose a small λ in the diagonal. So each pivot is formed as cₙ + eₙ, from
// sums of positive terms alone, as in the method of Grassmann, Taksar and Heyman:
//
//   eₙ = λ + aₙ rₙ₋₁,   rₙ = eₙ / (cₙ + eₙ).
//
// The ratio r is stored once for each segment, so that a thread can factor its own rows. The two
// recurrences of factored_lines.hpp follow. They run round a ring, which is cut for an open line.

#include "kernels/shifted_lines.hpp"

#include "kernels/cuda/factored_lines.cuh"

namespace septa {
namespace cuda {
namespace {

/// The longest lines are then read sixteen side by side.
constexpr int shifted_threads = 512;
using ShiftedTiles = FactoredTiles<1, float, shifted_threads>;

struct ShiftedRows {
  const float2* couplings;
  const float* shifts;
  int length;
  bool is_closed;

  /// The λ of a row. That of a singular line's first row holds it at 0.
  __device__ float shift(float of_line, int row) const {
    return is_closed && of_line == 0 && row == 0 ? 1e20F : of_line;
  }
};

/// The r that comes back to itself round a periodic line. Each row is a Möbius map, and so is
/// their product, r → (pr + q) / (sr + t).
__device__ double periodic_ratio(const ShiftedRows& rows, double shift) {
  double p = 1;
  double q = 0;
  double s = 0;
  for (int n = 0; n < rows.length; ++n) {  // scaled to t = 1
    const float2 row = rows.couplings[n];
    const double next_p = row.x * p + shift * s;
    const double next_q = row.x * q + shift;
    const double t = next_q + row.y;
    s = (next_p + row.y * s) / t;
    p = next_p / t;
    q = next_q / t;
  }
  return q > 0 ? 2 * q / (1 - p + std::sqrt((1 - p) * (1 - p) + 4 * s * q)) : 0;
}

struct StoreRatios {
  ShiftedRows rows;
  bool periodic;
  Index lines;
  float* ratios;

  __device__ void operator()(Cell line) const {
    const float shift = rows.shifts[line];
    double ratio = periodic ? periodic_ratio(rows, shift) : 1;
    for (int n = 0; n < rows.length; ++n) {
      if (n % factored_rows == 0) ratios[n / factored_rows * lines + line] = ratio;
      const double excess = rows.shift(shift, n) + rows.couplings[n].x * ratio;
      ratio = excess / (excess + rows.couplings[n].y);
    }
  }
};

/// valuesₙ += factorₙ × the value before it, downwards or upwards round the ring.
template <bool Down>
__device__ void run_round_ring(const float (&factors)[factored_rows],
                               float (&values)[factored_rows]) {
  __shared__ float2 segments[shifted_threads];  // what leaves each, and its gain
  const auto row = [](int n) { return Down ? n : factored_rows - 1 - n; };
  const int own = Down ? threadIdx.y : blockDim.y - 1 - threadIdx.y;
  float value = 0;
  float gain = 1;
#pragma unroll
  for (int n = 0; n < factored_rows; ++n) {
    value = values[row(n)] + factors[row(n)] * value;
    gain *= factors[row(n)];
  }
  const int place = own * blockDim.x + threadIdx.x;
  segments[place] = {value, gain};
  __syncthreads();
#pragma unroll 4
  for (int n = blockDim.x; n < shifted_threads; n += blockDim.x) {
    const float2 earlier = segments[(place + n) % shifted_threads];
    value = earlier.x + earlier.y * value;
    gain *= earlier.y;
  }
  value /= 1 - gain;
#pragma unroll
  for (int n = 0; n < factored_rows; ++n) value = values[row(n)] += factors[row(n)] * value;
}

/// Per value: one read and one written.
__global__ void __launch_bounds__(shifted_threads, 2)
    solve_shifted_tiles(const __grid_constant__ ShiftedTiles tiles, const ShiftedRows rows,
                        const float* ratios, bool periodic, float scale, float* field) {
  await_earlier_kernels();
  float values[factored_rows];
  tiles.visit_segment([&](int n, Cell cell, bool) { values[n] = field[cell]; });
  const int line = tiles.start(threadIdx.x).i;
  const int first = threadIdx.y * factored_rows;
  const float shift = rows.shifts[line];
  float ratio = first < rows.length ? ratios[threadIdx.y * tiles.range.stride[1] + line] : 0;
  // Rows past the end only hand values on.
  float down[factored_rows];
  float up[factored_rows];
#pragma unroll
  for (int n = 0; n < factored_rows; ++n) {
    const int row = first + n;
    const bool exists = row < rows.length;
    const float2 coupling = __ldg(rows.couplings + min(row, rows.length - 1));
    const float excess = (n == 0 ? rows.shift(shift, row) : shift) + coupling.x * ratio;
    const float inverse = __fdividef(1, excess + coupling.y);
    ratio = excess * inverse;
    values[n] = exists ? values[n] * (scale * inverse) : 0;
    down[n] = exists ? coupling.x * inverse : 1;
    up[n] = exists ? coupling.y * inverse : (periodic ? 1 : 0);
  }
  if (!periodic && first == 0) down[0] = 0;
  run_round_ring<true>(down, values);
#pragma unroll
  for (int n = 0; n < factored_rows; ++n)
    if (first + n >= rows.length) values[n] = 0;
  if (!periodic && threadIdx.y == blockDim.y - 1) up[factored_rows - 1] = 0;
  run_round_ring<false>(up, values);
  tiles.visit_segment([&](int n, Cell cell, bool exists) {
    if (exists) field[cell] = values[n];
  });
}

std::vector<float> in_units(const std::vector<double>& values, double unit) {
  std::vector<float> scaled(values.size());
  for (std::size_t n = 0; n < values.size(); ++n) scaled[n] = static_cast<float>(values[n] / unit);
  return scaled;
}

std::vector<double> in_pairs(const std::vector<double>& halves) {
  std::vector<double> pairs(halves.size());
  for (std::size_t n = 0; n < pairs.size(); ++n)
    pairs[n] = halves[n % 2 * pairs.size() / 2 + n / 2];
  return pairs;
}

}  // namespace
}  // namespace cuda

template <class B>
ShiftedLines<B>::ShiftedLines(const std::vector<double>& couplings, bool periodic,
                              const Buffer<B>& shifts)
    : lines_(static_cast<int>(shifts.size())),
      length_(static_cast<int>(couplings.size() / 2)),
      periodic_(periodic),
      is_closed_(periodic || (couplings.front() == 0 && couplings.back() == 0)),
      unit_(*std::max_element(couplings.begin(), couplings.end())),
      couplings_(cuda::in_units(cuda::in_pairs(couplings), unit_)),
      shifts_(cuda::in_units(shifts.to_host(), unit_)),
      ratios_(Index{lines_} * cuda::ceil_div(length_, cuda::factored_rows)) {
  const cuda::ShiftedRows rows{reinterpret_cast<const float2*>(couplings_.data()), shifts_.data(),
                               length_, is_closed_};
  for_each_cell(B{}, "line_ratios", Range::flat(lines_),
                cuda::StoreRatios{rows, periodic, lines_, ratios_.data()});
}

template <class B>
void ShiftedLines<B>::solve(double scale, float* values) const {
  const cuda::ShiftedTiles tiles{Range::packed({{0, 0, 0}, {lines_, length_, 1}}), nullptr};
  cuda::launch(
      "shifted_lines", cuda::solve_shifted_tiles,
      {tiles.blocks(), dim3(tiles.lines, tiles.segments)}, tiles,
      {reinterpret_cast<const float2*>(couplings_.data()), shifts_.data(), length_, is_closed_},
      ratios_.data(), periodic_, static_cast<float>(scale / unit_), values);
}

template class ShiftedLines<Cuda>;

}  // namespace septa
