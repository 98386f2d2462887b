#pragma once
// Moving boxes of cells between ranks. A GPU packs them into its own memory if the communicator can
// reach that, and otherwise straight into pinned memory.

#include "kernels/subdomain.hpp"

namespace septa {

/// Cells that go to, or come from, one rank. They travel with x fastest.
struct Parcel {
  int rank = 0;
  Range cells;
};

/// Every parcel that a rank sends and receives at one time. One of each may name itself.
struct Delivery {
  std::vector<Parcel> sends;
  std::vector<Parcel> receives;
};

std::size_t bytes_of(const Parcel& parcel, const FieldSet& set);

/// What fills a subdomain's halo from other ranks: a parcel for each face, edge and corner.
Delivery halo_delivery(const Subdomain& domain);

/// One delivery can be under way at a time.
template <class B>
struct Parcels {
  static void send(const Communicator& ranks, const Delivery& delivery, const FieldSet& from);
  static void receive(const Communicator& ranks, const Delivery& delivery, const FieldSet& from,
                      const FieldSet& to);
  static void deliver(const Communicator& ranks, const Delivery& delivery, const FieldSet& from,
                      const FieldSet& to) {
    send(ranks, delivery, from);
    receive(ranks, delivery, from, to);
  }
};

/// Calls run(a null pointer to an unsigned integer as wide as the set's values).
template <class Run>
void with_word(const FieldSet& set, Run run) {
  if (set.value_bytes == 8) return run(static_cast<std::uint64_t*>(nullptr));
  if (set.value_bytes == 4) return run(static_cast<std::uint32_t*>(nullptr));
  run(static_cast<std::uint8_t*>(nullptr));
}

}  // namespace septa
