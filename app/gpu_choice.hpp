#pragma once

namespace septa {

/// Gives the n-th rank of a machine the n-th GPU that it can see, going round if there are fewer.
/// Call it before any other use of the GPU. Does nothing without one.
void take_turn_at_gpus(int place_on_machine);

}  // namespace septa
