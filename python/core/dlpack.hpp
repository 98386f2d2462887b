#pragma once

#include <pybind11/pybind11.h>

#include "solver/simulation/simulation.hpp"

namespace septa::python {

/// DLPack's type and number of a simulation's device.
std::pair<int, int> dlpack_device(const Simulation& simulation);

/// A DLPack capsule of a field's own memory, indexed as in final.h5. It keeps the simulation alive.
pybind11::capsule share(std::shared_ptr<Simulation> simulation, const DeviceField& field);

}  // namespace septa::python
