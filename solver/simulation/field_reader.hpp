#pragma once

#include <functional>
#include <mutex>

#include "solver/finite_volume/field_output.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// Brings fields to the host, a slab at a time, so that output needs little device memory.
template <class B>
class FieldReader {
 public:
  using Writer = std::function<void(const FieldSink&)>;

  explicit FieldReader(const Mesh<B>& mesh) : mesh_(mesh) {}

  /// `own` is in this rank's positions.
  HostField fetch(const Geometry& geometry, const FieldInfo& field, const Box& own,
                  const Writer& write);
  /// The low face of each of this rank's cells, and the last ones of the grid. None is masked.
  HostField fetch_faces(const std::string& name, int axis, const Writer& write);
  /// Hidden cells count towards the mean alone.
  FieldStatistics statistics(const Geometry& geometry, const Writer& write);
  /// Calls take(sink) once `write` has filled each slab of the box, on the device.
  void for_each_slab(const Geometry& geometry, const Box& box, int components, const Writer& write,
                     const Writer& take);

  /// Host buffers that finished frames hand back: pinning memory costs more than filling it.
  struct Pool {
    std::mutex mutex;
    std::vector<std::pair<Index, double*>> idle;
    ~Pool();
  };

 private:
  decltype(HostField::values) borrow(Index count);

  const Mesh<B>& mesh_;
  Buffer<B> staging_;
  std::shared_ptr<Pool> pool_ = std::make_shared<Pool>();
};

}  // namespace septa
