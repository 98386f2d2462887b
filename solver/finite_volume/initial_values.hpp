#pragma once
// Data that lies in a solid, where its field does not.

#include "grid/mesh.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

template <class B>
const Mesh<B>& mesh_of(const Mesh<B>& mesh, const DiffusionEquation& equation) {
  return mesh.with_conductors(conducting_solids(equation));
}

/// Fills the halo too.
template <class B>
void sample_initial(const Mesh<B>& mesh, const DiffusionEquation& equation,
                    CellView<double> values);

/// Refuses a source or an initial value that is meant for a solid, and would be lost there. Returns
/// a line for each source of which a solid takes only a part. `name` is empty for Darcy's pressure.
template <class B>
std::vector<std::string> account_for_solids(const Mesh<B>& mesh, const DiffusionEquation& equation,
                                            const std::string& name, double end_time);

}  // namespace septa
