#include "kernels/fsai_csr.hpp"

#include "kernels/fsai_row.hpp"
#include "kernels/launch.hpp"

namespace septa {
namespace {

static_assert(fsai_capacity(fsai_bins - 1) == longest_fsai_row);

/// Reads the entries of a row at ascending columns.
class RowReader {
 public:
  SEPTA_HD RowReader(const CsrView& matrix, int row)
      : matrix_(matrix), at_(matrix.start[row]), end_(matrix.start[row + 1]) {}

  SEPTA_HD double at_column(int wanted) {
    constexpr int worth_bisecting = 128;
    for (int high = end_; high - at_ > worth_bisecting;) {
      const int middle = at_ + (high - at_) / 2;
      (matrix_.column[middle] < wanted ? at_ : high) = middle;
    }
    while (at_ < end_ && matrix_.column[at_] < wanted) ++at_;
    return at_ < end_ && matrix_.column[at_] == wanted ? matrix_.value[at_] : 0;
  }

 private:
  const CsrView& matrix_;
  int at_;
  int end_;
};

/// The rows of one launch.
struct Bin {
  CsrView matrix;
  CsrView factor;
  const int* rows;  ///< null for all of them
  int count;

  template <int Lanes, int Capacity>
  SEPTA_HD void compute_row(Team<Lanes> team, int n, FsaiRow<Capacity>& system) const {
    const int row = rows != nullptr ? rows[n] : n;
    const int first = factor.start[row];
    const int length = factor.length(row);
    const int* columns = factor.column + first;
    for (int p = team.lane; p < length; p += Lanes) {
      RowReader reader(matrix, columns[p]);
      for (int q = 0; q <= p; ++q) system.at(p, q) = reader.at_column(columns[q]);
    }
    system.solve(team, length);
    for (int p = team.lane; p < length; p += Lanes) factor.value[first + p] = system.row[p];
  }
};

#ifdef __CUDACC__

constexpr SEPTA_HD int lanes_for(int capacity) { return capacity < 32 ? capacity : 32; }
constexpr SEPTA_HD int threads_for(int capacity) { return capacity > 32 ? 64 : 128; }

template <int Capacity>
__global__ void __launch_bounds__(threads_for(Capacity))
    compute_rows(const __grid_constant__ Bin bin) {
  constexpr int lanes = lanes_for(Capacity);
  constexpr int teams = threads_for(Capacity) / lanes;
  __shared__ FsaiRow<Capacity> systems[teams];
  cuda::await_earlier_kernels();
  const int team = threadIdx.x / lanes;
  if (const Index n = Index{blockIdx.x} * teams + team; n < bin.count)
    bin.compute_row(Team<lanes>::of_this_thread(), static_cast<int>(n), systems[team]);
}

void compute_bin(Cuda, int number, const Bin& bin) {
  constexpr std::array kernels{compute_rows<4>, compute_rows<8>, compute_rows<16>, compute_rows<32>,
                               compute_rows<64>};
  const int capacity = fsai_capacity(number);
  const unsigned threads = threads_for(capacity);
  cuda::launch("fsai_rows", kernels[number],
               {cuda::ceil_div(bin.count, threads / lanes_for(capacity)), threads}, bin);
}

/// The lanes of a warp that belong to one bin claim their places together.
void list_by_bin(Cuda backend, const CsrView& factor, const std::vector<int>& firsts, int* list) {
  Buffer<Cuda, int> places(firsts);
  int* next = places.data();
  for_each_cell(backend, "list_by_bin", Range::flat(factor.rows), [=] __device__(Cell row) {
    const int bin = fsai_bin(factor.length(row.i));
    const unsigned alike = __match_any_sync(__activemask(), bin);
    const int rank = __popc(alike & ((1U << threadIdx.x % cuda::warp_size) - 1));
    const int first = rank == 0 ? atomicAdd(next + bin, __popc(alike)) : 0;
    list[__shfl_sync(alike, first, __ffs(alike) - 1) + rank] = row.i;
  });
}

#else

/// Threads take equal numbers of rows, which is fair if the rows are alike.
void compute_bin(Cpu /*backend*/, int /*number*/, const Bin& bin) {
#pragma omp parallel if (bin.count > 256)
  {
    FsaiRow<longest_fsai_row> system;  // NOLINT(*-member-init)
#pragma omp for schedule(static)
    for (int n = 0; n < bin.count; ++n) bin.compute_row(Team<1>{}, n, system);
  }
}

void list_by_bin(Cpu /*backend*/, const CsrView& factor, std::vector<int> next, int* list) {
  for (int row = 0; row < factor.rows; ++row) list[next[fsai_bin(factor.length(row))]++] = row;
}

#endif

template <class B>
Totals<fsai_bins> count_by_bin(B backend, const CsrView& factor) {
  return total(backend, "count_by_bin", Range::flat(factor.rows), [=] SEPTA_HD(Cell row) {
    const int own = fsai_bin(factor.length(row.i));
    Totals<fsai_bins> counts;
    SEPTA_UNROLL
    for (int bin = 0; bin < fsai_bins; ++bin) counts.sum(bin) = bin == own ? 1 : 0;
    return counts;
  });
}

}  // namespace

template <class B>
FsaiPlan<B>::FsaiPlan(SparseRows<B>& factor, FsaiKernel kernel) {
  if (kernel == FsaiKernel::even) {
    rows_in_bin_.at(fsai_bin(factor.lengths.longest)) = factor.lengths.rows;
    return;
  }
  const Totals<fsai_bins> counts = count_by_bin(B{}, factor.view());
  std::vector<int> firsts{0};
  for (int bin = 0; bin < fsai_bins; ++bin) {
    rows_in_bin_[bin] = static_cast<int>(counts.sum(bin));
    firsts.push_back(firsts.back() + rows_in_bin_[bin]);
  }
  list_by_bin(B{}, factor.view(), firsts, binned_rows_.ensure(factor.lengths.rows));
}

template <class B>
void FsaiPlan<B>::compute(const CsrView& matrix, SparseRows<B>& factor) const {
  const int* rows = binned_rows_.data();
  for (int bin = 0; bin < fsai_bins; ++bin) {
    if (rows_in_bin_[bin] == 0) continue;
    compute_bin(B{}, bin, {matrix, factor.view(), rows, rows_in_bin_[bin]});
    if (rows != nullptr) rows += rows_in_bin_[bin];
  }
}

template <class B>
PatternGraph sample_graph(SparseRows<B>& factor) {
  constexpr int count = PatternGraph::nodes * PatternGraph::samples_a_node;
  const CsrView pattern = factor.view();
  Buffer<B, RowSample> samples(count);
  RowSample* sample = samples.data();
  for_each_cell(B{}, "sample_rows", Range::flat(count), [=] SEPTA_HD(Cell n) {
    // One row from each stretch, at a place that shares no period with a grid.
    const Index jitter = (n.i * 2654435761U >> 8U) % pattern.rows;
    const int row = static_cast<int>((n * pattern.rows + jitter) / count);
    const int length = pattern.length(row);
    const Index neighbour = pattern.column[pattern.start[row] + n.i % length];
    sample[n] = {length, static_cast<int>(neighbour * PatternGraph::nodes / pattern.rows)};
  });
  return {factor.lengths, samples.to_host()};
}

template <class B>
void compute_congruence(B backend, const CsrView& factor, const CsrView& matrix,
                        const CsrView& product) {
  constexpr int sharers = B::is_gpu ? 8 : 1;
  const Range work = Range::packed({{0, 0, 0}, {sharers, product.rows, 1}});
  for_each_cell(backend, "congruence", work, [=] SEPTA_HD(Cell share) {
    const int row = share.j;
    for (int at = product.start[row] + share.i; at < product.start[row + 1]; at += sharers) {
      // Mirrored entries take the same steps, and so get the same bits.
      const int later = std::max(row, product.column[at]);
      const int earlier = std::min(row, product.column[at]);
      double sum = 0;
      for (int p = factor.start[later]; p < factor.start[later + 1]; ++p) {
        RowReader reader(matrix, factor.column[p]);
        double inner = 0;
        for (int q = factor.start[earlier]; q < factor.start[earlier + 1]; ++q)
          inner += reader.at_column(factor.column[q]) * factor.value[q];
        sum += factor.value[p] * inner;
      }
      product.value[at] = sum;
    }
  });
}

template class FsaiPlan<CompiledBackend>;
template PatternGraph sample_graph(SparseRows<CompiledBackend>&);
template void compute_congruence(CompiledBackend, const CsrView&, const CsrView&, const CsrView&);

}  // namespace septa
