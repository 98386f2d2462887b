#include "solver/physics/diffusion/scalar_boundaries.hpp"

#include "kernels/global_sum.hpp"
#include "kernels/parcels.hpp"

namespace septa {

using Kind = ScalarCondition::Kind;

namespace {

/// A face on a seam belongs to the rank above it, but if a solid lies there, only the rank below
/// knows its flow. That travels by way of the halo.
template <class B>
void hand_up_solid_flows(B backend, const Geometry& geometry, int axis, double* flows) {
  const Subdomain& domain = geometry.domain;
  const auto layer = [&](int position) { return domain.over(domain.box.layer(axis, position)); };
  const auto rank_at = [&](int by) {
    Int3 direction{};
    direction[axis] = by;
    return domain.rank_beside(direction);
  };
  Delivery upwards;
  if (domain.is_cell(axis, domain.cells(axis)))
    upwards.sends.push_back({rank_at(1), layer(domain.cells(axis))});
  if (domain.is_cell(axis, -1)) upwards.receives.push_back({rank_at(-1), layer(-1)});
  Parcels<B>::deliver(*domain.communicator, upwards, {{flows}}, {{flows}});
  if (upwards.receives.empty()) return;
  const double* mask = geometry.mask;
  const Index stride = domain.stride[axis];
  for_each_cell(backend, "seam_flows", layer(0), [=] SEPTA_HD(Cell face) {
    if (mask[face] == 0) flows[face] = flows[face - stride];
  });
}

}  // namespace

template <class B>
ScalarBoundaries<B>::ScalarBoundaries(const Mesh<B>& mesh,
                                      const Boundaries<ScalarCondition>& conditions)
    : mesh_(mesh),
      ambient_(mesh.face_count()),
      transfer_(mesh.face_count()),
      conductance_(mesh.face_count()),
      rate_(mesh.face_count()) {
  const Patches<ScalarCondition> assigned = assign_patches(mesh, conditions);
  patches_ = assigned.list;
  chosen_ = Buffer<B, int>(assigned.chosen);
  std::vector<Kind> kinds;
  for (const int choice : assigned.chosen)
    kinds.push_back(choice < 0 ? Kind::flux : patches_[choice].condition->kind);
  kind_ = Buffer<B, Kind>(kinds);
  for (const Patch<ScalarCondition>& patch : patches_) {
    const ScalarCondition& condition = *patch.condition;
    values_.emplace_back(mesh.geometry(), condition.value);
    transfers_.emplace_back(mesh.geometry(), condition.transfer, Rule::not_negative);
    values_vary_ = values_vary_ || condition.value.varies_in_time();
    transfer_varies_ = transfer_varies_ || condition.transfer.varies_in_time();
    needs_supply_ = needs_supply_ || patch.boundary >= 6 ||
                    (condition.kind == Kind::flux && !condition.value.is_zero());
  }
  laws_ = {mesh.faces(), kind_.data(), ambient_.data(), conductance_.data(), rate_.data()};
}

template <class B>
void ScalarBoundaries<B>::sample(double time, const DiffusionView& view) {
  const Location* locations = mesh_.face_locations();
  for (int n = 0; n < static_cast<int>(patches_.size()); ++n) {
    const int first = patches_[n].first;
    const auto sample_into = [&](const Sampler<B>& sampler, Buffer<B>& values) {
      sampler.at_locations(locations + first, patches_[n].count, time, values.data() + first,
                           chosen_.data() + first, n);
    };
    sample_into(values_[n], ambient_);
    if (patches_[n].condition->kind == Kind::transfer) sample_into(transfers_[n], transfer_);
  }

  const FaceLaws laws = laws_;
  const WallShape* walls = mesh_.walls();
  const double* transfer = transfer_.data();
  double* conductance = conductance_.data();
  double* rate = rate_.data();
  for_each_cell(B{}, "face_laws", Range::flat(mesh_.face_count()), [=] SEPTA_HD(Cell n) {
    const Cell cell = cell_of(laws.faces[n], locations[n]);
    const int axis = axis_of(laws.faces[n].side);
    const double area = view.geometry.area(cell, axis);
    const double inner = view.conductivity[axis][cell] * area / walls[n].distance;
    const double outer = transfer[n] * area * walls[n].exposure;
    const Kind kind = laws.kind[n];
    conductance[n] = kind == Kind::value ? inner : 0;
    if (kind == Kind::transfer && outer > 0) conductance[n] = inner * (outer / (inner + outer));
    rate[n] = kind == Kind::flux ? laws.ambient[n] * area * walls[n].exposure : 0;
  });
}

template <class B>
void ScalarBoundaries<B>::store_conductances(const DiffusionView& view,
                                             std::array<double*, 3> conductance,
                                             double* leak) const {
  const FaceLaws laws = laws_;
  const Subdomain& domain = view.geometry.domain;
  if (leak != nullptr) B::fill_bytes(leak, 0, domain.size * sizeof(double));
  for (const FaceGroup& group : mesh_.face_groups()) {
    const int axis = axis_of(group.side);
    double* faces = conductance[axis] + (is_high(group.side) ? domain.stride[axis] : 0);
    for_each_cell(B{}, "boundary_conductance", group.range(), [=] SEPTA_HD(Cell n) {
      if (laws.faces[n].is_on_solid()) {
        leak[laws.faces[n].cell] += laws.conductance[n];
      } else {
        faces[laws.faces[n].cell] = laws.conductance[n];
      }
    });
  }
  fill_halos(B{}, domain, {conductance[0], conductance[1], conductance[2]});
}

template <class B>
void ScalarBoundaries<B>::add_supply(const DiffusionView& view, double* supply) const {
  const WallShape* walls = mesh_.walls();
  const FaceLaws laws = laws_;
  const Range layout = mesh_.domain();
  for (const FaceGroup& group : mesh_.face_groups())
    for_each_cell(B{}, "boundary_supply", group.range(), [=] SEPTA_HD(Cell n) {
      const BoundaryFace face = laws.faces[n];
      if (face.is_on_solid()) {
        supply[face.cell] += laws.inflow(n, 0) + laws.driven_inflow(n, view, walls[n]);
      } else {
        supply[face.cell] += laws.rate[n];
        supply[beyond(layout, face)] = laws.rate[n];
      }
    });
}

template <class B>
void ScalarBoundaries<B>::write_solid_flows(const DiffusionView& view, const double* temperature,
                                            int axis, double* flows) const {
  const FaceLaws laws = laws_;
  const WallShape* walls = mesh_.walls();
  const Location* locations = mesh_.face_locations();
  for_each_cell(B{}, "solid_flows", Range::flat(mesh_.face_count()), [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = laws.faces[n];
    if (!face.is_on_solid() || axis_of(face.side) != axis) return;
    const Subdomain& domain = view.geometry.domain;
    Cell stored = view.geometry.face(cell_of(face, locations[n]), face.side);
    if (stored.along(axis) == domain.cells(axis) && domain.wraps(axis))
      stored = domain.shifted(stored, axis, -domain.cells(axis));
    const double inflow =
        laws.inflow(n, temperature[face.cell]) + laws.driven_inflow(n, view, walls[n]);
    flows[stored] = is_high(face.side) ? -inflow : inflow;
  });
  if (mesh_.domain().is_split(axis)) hand_up_solid_flows(B{}, mesh_.geometry(), axis, flows);
}

template <class B>
void ScalarBoundaries<B>::set_ambient(double* temperature) const {
  const FaceLaws laws = laws_;
  const Range layout = mesh_.domain();
  for_each_cell(B{}, "ambient_values", Range::flat(mesh_.face_count()), [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = laws.faces[n];
    if (!face.is_on_solid()) temperature[beyond(layout, face)] = laws.ambient[n];
  });
}

template <class B>
void ScalarBoundaries<B>::apply(double* temperature) const {
  set_ambient(temperature);
  fill_halo(B{}, mesh_.domain(), temperature);
}

template <class B>
std::optional<double> ScalarBoundaries<B>::mean_ambient() const {
  const FaceLaws laws = laws_;
  return weighted_mean(global_total(
      B{}, "mean_ambient", mesh_.domain(), Range::flat(mesh_.face_count()),
      [=] SEPTA_HD(Cell n) { return towards_mean(laws.conductance[n], laws.ambient[n]); }));
}

template class ScalarBoundaries<CompiledBackend>;

}  // namespace septa
