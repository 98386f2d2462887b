#include "solver/physics/two_phase/rock.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/ground/barriers.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {

template <class B>
Rock<B>::Rock(const Mesh<B>& mesh, const Problem& problem)
    : mesh_(mesh),
      reservoir_(*problem.flow.reservoir),
      medium_(mesh, problem.flow.pressure, {}, unknowns_, view_),
      porosity_(mesh, problem.flow.pressure.capacity, Rule::positive),
      pore_volume_(mesh.new_field()),
      elevation_(mesh.new_field()),
      region_(number_regions(reservoir_.region, static_cast<int>(reservoir_.curves.size()),
                             "flow.curves")) {
  medium_.sample(0);
  if (!problem.flow.barriers.empty())
    Barriers<B>(mesh, problem.flow.barriers).apply(medium_.conductances());
  porosity_.sample(mesh.domain(), 0);
  measure_cells();
}

template <class B>
void Rock<B>::measure_cells() {
  const Geometry geometry = mesh_.geometry();
  const Subdomain& domain = geometry.domain;
  const int up = mesh_.grid().up();
  const double per_cube = 1 / reservoir_.unit_volume;
  const CellView<const double> shares = porosity();
  const CellView<double> volumes = pore_volume_.data();
  const CellView<double> heights = elevation_.data();
  for_each_cell(B{}, "pore_volumes", domain, seldom([=] SEPTA_HD(Cell cell) {
                  volumes[cell] = per_cube * shares[cell] * geometry.volume(cell);
                  heights[cell] = geometry.position(cell, up);
                }));
  fill_halo(B{}, domain, heights);
  const double darcy = reservoir_.darcy;
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const FaceView<double> faces = medium_.conductance(axis);
    for_each_cell(B{}, "transmissibilities", domain.faces(axis),
                  [=] SEPTA_HD(Cell face) { faces[face] *= darcy; });
  }
}

template <class B>
Buffer<B, int> Rock<B>::number_regions(const FieldValue& value, int count, const char* list) const {
  const Geometry geometry = mesh_.geometry();
  SampledField<B> sampled(mesh_, value, Rule::any);
  sampled.sample(geometry.domain, 0);
  const CellView<const double> given = sampled.values.data();
  Buffer<B, int> numbers(std::vector<int>(geometry.domain.size, -1));
  const CellView<int> own = numbers.data();
  const auto number = [=] SEPTA_HD(Cell cell) {
    const double found = given[cell];
    const bool is_valid = found >= 1 && found <= count && found == std::floor(found);
    own[cell] = is_valid ? static_cast<int>(found) - 1 : -1;
    return is_valid || !geometry.is_unmasked(cell) ? Maximum{} : Maximum{{found}};
  };
  const double wrong = global_total(B{}, "number_regions", geometry.domain, seldom(number)).max();
  if (std::isfinite(wrong))
    refuse(value.origin, "is " + to_text(wrong) +
                             " in some cell, but must be a whole number from 1 to " +
                             to_text(count) + ", the length of " + list + ". Add to that list.");
  fill_halo(B{}, geometry.domain, numbers.data());
  return numbers;
}

template <class B>
TwoPhaseLaw Rock<B>::law() const {
  return {pore_volume_.data(), view_.conductance, elevation_.data(), reservoir_.gravity,
          mesh_.domain().stride};
}

template <class B>
std::array<FaceView<double>, 3> Rock<B>::transmissibilities() {
  return medium_.conductances();
}

template class Rock<CompiledBackend>;

}  // namespace septa
