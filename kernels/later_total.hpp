#pragma once
// As total() and global_total(), but the host goes on, and reads the result later.

#include "kernels/later.hpp"
#include "kernels/launch.hpp"
#include "kernels/subdomain.hpp"

#ifdef __CUDACC__
#include "kernels/cuda/mail.hpp"
#endif

namespace septa {

#ifdef __CUDACC__

namespace cuda {

/// The total of what some blocks leave in `mail`: each value of all blocks, then the next.
template <class Result>
Later<Result> total_of_blocks(std::shared_ptr<const Mail> mail, int blocks) {
  return [mail, blocks] {
    const std::vector<double>& partial = mail->read();
    Result result;
    for (int v = 0; v < Result::count; ++v)
      for (int block = 0; block < blocks; ++block)
        result.values[v] = Result::combine(v, result.values[v], partial[v * blocks + block]);
    return result;
  };
}

}  // namespace cuda

/// The host adds up a few blocks sooner than a second kernel would.
template <class Body>
auto total_later(Cuda backend, const char* name, const Range& range, Body body) {
  using Result = decltype(body(Cell{}));
  constexpr int few_blocks = 128;
  if (range.box.empty()) return Later<Result>([] { return Result{}; });
  const auto tiles = cuda::Tiles::of(range);
  const int blocks = tiles.count <= few_blocks ? tiles.count : 1;
  const auto mail = cuda::Mail::expect(blocks * Result::count);
  if (blocks == tiles.count)
    cuda::launch(name, cuda::reduce_tiles<Body>, {blocks, tiles.block}, tiles, body, 1U,
                 mail->address());
  else
    reduce_cells(backend, name, range, body, cuda::StoreResult<Result>{mail->address()});
  return cuda::total_of_blocks<Result>(mail, blocks);
}

#else

template <class Body>
auto total_later(Cpu backend, const char* name, const Range& range, Body body) {
  const auto result = total(backend, name, range, body);
  return Later<std::invoke_result_t<Body, Cell> >([result] { return result; });
}

#endif

/// The total of every rank's own.
template <class Result>
Later<Result> over_ranks(const Subdomain& domain, Later<Result> own) {
  if (domain.communicator->size() == 1) return own;
  return [own, ranks = domain.communicator] {
    Result result = own();
    ranks->combine(result.values, Result::sums);
    return result;
  };
}

template <class B, class Body>
auto global_total_later(B backend, const char* name, const Subdomain& domain, const Range& cells,
                        Body body) {
  return over_ranks(domain, total_later(backend, name, cells, body));
}

}  // namespace septa
