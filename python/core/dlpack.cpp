#include "python/core/dlpack.hpp"

#include <dlpack/dlpack.h>

#include "python/core/turn.hpp"

namespace septa::python {
namespace {

/// A consumer renames the capsule, and then calls the deleter itself.
constexpr const char* unconsumed = "dltensor";

struct Shared {
  DLManagedTensor managed{};
  std::array<std::int64_t, 3> shape{};
  std::array<std::int64_t, 3> strides{};
  std::shared_ptr<Simulation> owner;
};

void release(DLManagedTensor* managed) {
  const std::unique_ptr<Shared> shared(static_cast<Shared*>(managed->manager_ctx));
  retire(std::move(shared->owner));
}

void release_unconsumed(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, unconsumed) != 0)
    release(static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, unconsumed)));
}

}  // namespace

/// One rank takes the first GPU that it can see.
std::pair<int, int> dlpack_device(const Simulation& simulation) {
  return {simulation.device() == "gpu" ? kDLCUDA : kDLCPU, 0};
}

pybind11::capsule share(std::shared_ptr<Simulation> simulation, const DeviceField& field) {
  auto shared = std::make_unique<Shared>();
  const int dimensions = simulation->problem().grid.dimensions;
  for (int axis = 0; axis < dimensions; ++axis) {
    shared->shape[dimensions - 1 - axis] = field.shape[axis];
    shared->strides[dimensions - 1 - axis] = field.strides[axis];
  }
  const auto [type, number] = dlpack_device(*simulation);
  shared->managed = {
      {const_cast<double*>(field.values),  // NOLINT(*-const-cast): DLPack has no const
       {static_cast<DLDeviceType>(type), number},
       dimensions,
       {kDLFloat, 64, 1},
       shared->shape.data(),
       shared->strides.data(),
       0},
      shared.get(),
      release};
  shared->owner = std::move(simulation);
  return pybind11::capsule(&shared.release()->managed, unconsumed, release_unconsumed);
}

}  // namespace septa::python
