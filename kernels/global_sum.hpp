#pragma once
// Reductions over all ranks.

#include "kernels/launch.hpp"
#include "kernels/subdomain.hpp"

namespace septa {

/// The total of body(cell) over `cells` of every rank, on the host.
template <class B, class Body>
auto global_total(B backend, const char* name, const Subdomain& domain, const Range& cells,
                  Body body) {
  auto result = total(backend, name, cells, body);
  domain.communicator->combine(result.values, result.sums);
  return result;
}

template <class B, class Body>
auto global_total(B backend, const char* name, const Subdomain& domain, Body body) {
  return global_total(backend, name, domain, domain, body);
}

namespace detail {

template <class Result, class Finish>
struct FinishLater {
  Result result;
  Finish finish;
  SEPTA_HD void operator()() const { finish(result); }
};

}  // namespace detail

/// Calls finish(total over the interior of every rank) on the device. One rank never waits.
template <class B, class Body, class Finish>
void global_reduce(B backend, const char* name, const Subdomain& domain, Body body, Finish finish) {
  using Result = decltype(body(Cell{}));
  if (domain.communicator->size() == 1) return reduce_cells(backend, name, domain, body, finish);
  run_once(backend, name,
           detail::FinishLater<Result, Finish>{global_total(backend, name, domain, body), finish});
}

/// A `finish` that leaves a sum in device memory.
struct StoreSum {
  double* destination;
  SEPTA_HD void operator()(const Sum& result) const { *destination = result.sum(); }
};

}  // namespace septa
