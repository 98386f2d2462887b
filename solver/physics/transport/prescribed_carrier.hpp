#pragma once

#include "solver/physics/carrier.hpp"

namespace septa {

/// A velocity that the case gives, sampled on the faces and not projected. Keeps both references.
template <class B>
CarrierPointer<B> make_prescribed_carrier(const Mesh<B>& mesh, const Problem& problem);

}  // namespace septa
