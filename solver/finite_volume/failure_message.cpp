#include "solver/finite_volume/failure_message.hpp"

#include "grid/cell_numbers.hpp"
#include "kernels/error.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

template <class B>
std::string place_of_worst_residual(EquationSystem<B>& system) {
  const double* rhs = system.rhs();
  const int block = system.size();
  const auto lacking = [=] SEPTA_HD(Cell cell) {
    double sum = 0;
    for (int member = 0; member < block; ++member) sum += std::fabs(rhs[cell * block + member]);
    return sum;
  };
  const Mesh<B>& mesh = system.mesh();
  return format_point(mesh.grid().centre(cell_of_largest(B{}, mesh.domain(), lacking)),
                      mesh.dimensions());
}

/// Full ground has a singular matrix, so rounding decides where the iteration ends. The start of
/// the step does not depend on it.
template <class B>
bool ground_overflows(EquationSystem<B>& system, bool is_finite) {
  const Wetting<B>* wetting = system[0].diffusion().wetting();
  if (wetting == nullptr) return false;
  if (is_finite && wetting->overflows(system.rhs())) return true;
  const auto stage = system.stage();
  if (stage.rate == 0) return false;
  Vectors<B>::combine(system.mesh().domain(), 1, stage.start[0], 0, stage.values[0]);
  system.set_stage(stage, system.flows());
  return std::isfinite(system.evaluate().norm) && wetting->overflows(system.rhs());
}

/// A switch leaves Newton's method no root while the solution would rest on it.
template <class B>
std::string hint_of_a_switch(const EquationSystem<B>& system) {
  for (int member = 0; member < system.size(); ++member)
    for (const FieldValue* value : data_of(system[member].diffusion().equation()).all())
      for (int other = 0; other < system.size(); ++other)
        if (value->names(system[other].number()) && jumps_with_variables(*value))
          return " (" + value->origin.key +
                 " jumps with the solution; a ramp or a tanh would let it rest there)";
  return {};
}

template <class B>
std::string hint_of_evaporation(const EquationSystem<B>& system) {
  for (int member = 0; member < system.size() && system.stage().rate == 0; ++member)
    if (system[member].concentrates())
      return " (evaporation leaves " + system[member].name() +
             " behind, which may pile up without end; add time, or write evaporates: true)";
  return {};
}

}  // namespace

template <class B>
std::string describe_failure(EquationSystem<B>& system) {
  for (int member = 0; member < system.size(); ++member) {
    const DiffusionOperator<B>& diffusion = system[member].diffusion();
    if (const std::string key = diffusion.undefined_coefficient(); !key.empty()) {
      diffusion.require_valid();
      return key + " is not finite";
    }
  }
  const bool is_finite = std::isfinite(system.evaluate().norm);
  const std::string place = place_of_worst_residual(system);
  if (ground_overflows(system, is_finite))
    return "the ground around " + place_of_worst_residual(system) +
           " is full, and more water enters than can leave it";
  return (is_finite ? "Newton's method does not converge near "
                    : "its equations hold NaN or infinity near ") +
         place + hint_of_a_switch(system) + hint_of_evaporation(system);
}

template std::string describe_failure(EquationSystem<CompiledBackend>&);

}  // namespace septa
