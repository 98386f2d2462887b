#include "solver/finite_volume/diffusion/medium.hpp"

#include "grid/cell_numbers.hpp"
#include "grid/program.hpp"
#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"
#include "solver/finite_volume/diffusion/thin_zones.hpp"

namespace septa {
namespace {

template <class B>
void divide(B backend, const Subdomain& domain, CellView<const double> viscosity,
            CellView<double> conductivity) {
  for_each_cell(backend, "mobility", domain.over(domain.with_halo()), [=] SEPTA_HD(Cell cell) {
    if (viscosity[cell] > 0) conductivity[cell] /= viscosity[cell];
  });
}

/// A trace stays, which keeps the pressure defined in the ice and in what that shuts in.
template <class B>
void close_frozen(B backend, const Subdomain& domain, CellView<const double> liquid,
                  CellView<double> conductivity) {
  for_each_cell(backend, "close_frozen", domain,
                [=] SEPTA_HD(Cell cell) { conductivity[cell] *= liquid[cell] < 0.5 ? 1e-9 : 1; });
  fill_halo(backend, domain, conductivity);
}

/// With the axis known, the loop vectorises.
template <int Axis, class B>
void join_along(B backend, const DiffusionView& view, FaceView<const double> factors,
                FaceView<double> conductance) {
  const Subdomain& domain = view.geometry.domain;
  // Masked loads from null fields would make this five times slower on some processors.
  if (view.geometry.thickness == nullptr && factors == nullptr)
    return for_each_cell(backend, "plain_conductance", domain.faces(Axis), [=] SEPTA_HD(Cell cell) {
      constexpr int axis = Axis;
      const auto half = [&](Cell own) {
        return view.conductivity[axis][own] *
               (2 * view.geometry.flat_area(own, axis) / view.geometry.width(own, axis));
      };
      conductance[cell] = in_series(half(view.geometry.domain.shifted(cell, axis, -1)), half(cell));
    });
  for_each_cell(backend, "face_conductance", domain.faces(Axis), [=] SEPTA_HD(Cell cell) {
    constexpr int axis = Axis;
    const Cell below = view.geometry.domain.shifted(cell, axis, -1);
    conductance[cell] = (factors == nullptr ? 1 : factors[cell]) *
                        in_series(view.half_conductance(below, side_of(axis, true)),
                                  view.half_conductance(cell, side_of(axis, false)));
  });
}

/// `factors` may be null.
template <class B>
void join_half_cells(B backend, const DiffusionView& view, int axis, FaceView<const double> factors,
                     FaceView<double> conductance) {
  if (axis == 0) join_along<0>(backend, view, factors, conductance);
  if (axis == 1) join_along<1>(backend, view, factors, conductance);
  if (axis == 2) join_along<2>(backend, view, factors, conductance);
}

struct Dispersion {
  std::array<FaceView<const double>, 3> through;
  double fluid_capacity;
  bool takes_inner_faces;
  /// Longitudinal and transverse: a field or, where that is null, a number.
  std::array<CellView<const double>, 2> lengths;
  std::array<double, 2> uniform_lengths;
  CellView<const double> wet;  ///< optional

  SEPTA_HD double length(int n, Cell cell) const {
    return lengths[n] == nullptr ? uniform_lengths[n] : lengths[n][cell];
  }
  /// The share of a cell's faces along this axis that water fills.
  SEPTA_HD double filled(const Geometry& geometry, Cell cell, int axis) const {
    return wet == nullptr || axis == geometry.domain.dimensions - 1 ? 1 : wet[cell];
  }
  SEPTA_HD double velocity(const Geometry& geometry, Cell cell, int axis) const {
    if (!takes_inner_faces)
      return (through[axis][cell] + through[axis][cell + geometry.domain.step(axis)]) /
             (filled(geometry, cell, axis) *
              (geometry.is_cut(cell) ? geometry.face_area(cell, side_of(axis, false)) +
                                           geometry.face_area(cell, side_of(axis, true)) + 1e-300
                                     : 2 * geometry.area(cell, axis)));
    double sum = 0;
    int count = 0;
    for (int side = 2 * axis; side < 2 * axis + 2; ++side) {
      const Cell face = geometry.face(cell, side);
      const Cell other = geometry.neighbour(cell, side);
      if (!lies_between_cells(geometry, face, axis)) continue;
      sum += 2 * through[axis][face] /
             (filled(geometry, cell, axis) * geometry.face_area(cell, side) +
              filled(geometry, other, axis) * geometry.face_area(other, side ^ 1) + 1e-300);
      ++count;
    }
    return count > 0 ? sum / count : 0;
  }
  /// The tensor of a cell's wet part acts on the whole cell through these factors, on each side.
  SEPTA_HD double stretch(const Geometry& geometry, Cell cell, int axis) const {
    if (wet == nullptr) return 1;
    // Upward, a solute has only the wet part to cross. Heat fills the whole cell.
    const bool is_shorter = axis == geometry.domain.dimensions - 1 && fluid_capacity == 1;
    return std::sqrt(wet[cell]) / (is_shorter ? larger(wet[cell], Dispersivity::thinnest) : 1);
  }
};

/// Bear's tensor, from the velocity at the centre. `components` are the diagonal ones, then as many
/// of xy, xz and yz as there are.
template <class B>
void add_dispersion(B backend, const Geometry& geometry, const Dispersion& law,
                    std::array<double*, 6> components) {
  const int dimensions = geometry.domain.dimensions;
  for_each_cell(backend, "dispersion", geometry.domain, [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_unmasked(cell)) return;
    Point u{};
    for (int a = 0; a < dimensions; ++a) u[a] = law.velocity(geometry, cell, a);
    const double speed = std::sqrt(u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    if (speed == 0) return;
    const double across = law.fluid_capacity * law.length(1, cell) * speed;
    const double along = law.fluid_capacity * (law.length(0, cell) - law.length(1, cell)) / speed;
    for (int b = 0; b < dimensions; ++b) {
      const double stretch = law.stretch(geometry, cell, b);
      components[b][cell] += stretch * stretch * std::fmax(0.0, across + along * u[b] * u[b]);
      for (int a = 0; a < b; ++a)
        if (double* cross = components[dimensions + a + b - 1]; cross != nullptr)
          cross[cell] += law.stretch(geometry, cell, a) * stretch * along * u[a] * u[b];
    }
  });
  for (double* component : components)
    if (component != nullptr) fill_halo(backend, geometry.domain, component);
}

/// A cut cell's faces are out of proportion to its volume, so its cross terms could outweigh them.
template <class B>
void drop_in_cut_cells(B backend, const Geometry& geometry, CellView<double> cross) {
  for_each_cell(backend, "drop_cross_terms", geometry.domain.over(geometry.domain.with_halo()),
                [=] SEPTA_HD(Cell cell) { cross[cell] = geometry.is_cut(cell) ? 0 : cross[cell]; });
}

/// An eddy conductivity vanishes on a wall, and so would close a cell whose centre lies next to it.
/// Taken 0.3 cells out or more, it gives the link to the next cell about the logarithm's
/// resistance.
template <class B>
void sample_off_walls(B backend, const Mesh<B>& mesh, SampledField<B>& field, double time) {
  const Geometry geometry = mesh.geometry();
  const FormulaView formula = field.sampler.view(time);
  const BoundaryFace* faces = mesh.faces();
  const WallShape* walls = mesh.walls();
  const Location* locations = mesh.face_locations();
  CellView<double> conductivity = field.values.data();
  const auto sample = [=] SEPTA_HD(Cell n) {
    const Cell cell = cell_of(faces[n], locations[n]);
    if (!faces[n].is_on_solid() || !geometry.is_cut(cell)) return;
    const double height =
        std::fmax(std::fabs(walls[n].depth), 0.3 * geometry.width(cell, axis_of(faces[n].side)));
    const Point place = moved(geometry.centre(cell), walls[n].normal, height - walls[n].depth);
    const double found = formula(Site<double>(place, time, geometry.donor(cell)));
    if (found > 0 && found < HUGE_VAL) conductivity[cell] = found;
  };
  for (const FaceGroup& group : mesh.face_groups())
    for_each_cell(backend, "sample_off_walls", group.range(), seldom(sample));
  fill_halo(backend, geometry.domain, conductivity);
}

/// `by_below` and `by_above` are the slopes of Kirchhoff's mean, or null.
template <class B>
void add_contact_resistance(B backend, const Mesh<B>& mesh, const double* of_solids, int axis,
                            FaceView<double> conductance, FaceView<double> by_below,
                            FaceView<double> by_above) {
  const Geometry geometry = mesh.geometry();
  const Contact* contacts = mesh.contacts().data();
  const auto add = [=] SEPTA_HD(Cell n) {
    const auto [cell, side, area] = contacts[n];
    if (side != side_of(axis, false)) return;
    const double resistance = of_solids[geometry.filling[cell] + 1] +
                              of_solids[geometry.filling[geometry.neighbour(cell, side)] + 1];
    const double kept = area > 0 ? 1 / (1 + conductance[cell] * resistance / area) : 0;
    conductance[cell] *= kept;
    if (by_below == nullptr) return;
    by_below[cell] *= kept * kept;
    by_above[cell] *= kept * kept;
  };
  for_each_cell(backend, "contact_resistance",
                Range::flat(static_cast<int>(mesh.contacts().size())), seldom(add));
  fill_halos(backend, geometry.domain, {conductance, by_below, by_above});
}

/// The room that a face gains is taken from the material beyond. Likewise for the slopes.
template <class B>
void widen_faces(B backend, const Mesh<B>& mesh, CellView<const double> conductivity, int axis,
                 std::array<FaceView<double>, 3> fields) {
  const Widening* widenings = mesh.widenings().data();
  const auto widen = [=] SEPTA_HD(Cell n) {
    const Widening own = widenings[n];
    const double contrast = conductivity[own.face] - conductivity[own.beyond];
    for (const FaceView<double>& field : fields)
      if (own.axis == axis && contrast > 0 && field != nullptr)
        field[own.face] *= std::fmax(1 + own.share * contrast / conductivity[own.face], 0.1);
  };
  for_each_cell(backend, "widen_faces", Range::flat(static_cast<int>(mesh.widenings().size())),
                seldom(widen));
  fill_halos(backend, mesh.domain(), {fields[0], fields[1], fields[2]});
}

/// A tensor with a negative principal minor would conduct heat uphill.
template <class B>
void require_semi_definite(B backend, const DiffusionView& view, const Origin& origin) {
  const Subdomain& domain = view.geometry.domain;
  const Maximum first_bad = global_total(backend, "check_tensor", domain, [=] SEPTA_HD(Cell cell) {
    Point cosine{};  // each off-diagonal entry over the root of its two diagonal entries
    for (int b = 1; b < view.geometry.domain.dimensions; ++b)
      for (int a = 0; a < b; ++a)
        if (const double cross = view.cross_conductivity[a + b - 1][cell]; cross != 0)
          cosine[a + b - 1] = cross / (std::sqrt(view.conductivity[a][cell]) *
                                       std::sqrt(view.conductivity[b][cell]));
    constexpr double slack = 1e-12;
    double determinant = 1 + 2 * cosine[0] * cosine[1] * cosine[2];
    bool valid = true;
    for (const double value : cosine) {
      determinant -= value * value;
      valid = valid && std::fabs(value) <= 1 + slack;
    }
    if (valid && determinant >= -slack) return Maximum{};
    return Maximum{{-cell_number(view.geometry.domain, cell)}};
  });
  if (!std::isfinite(first_bad.max())) return;
  const auto [i, j, k] = cell_with_number(domain, -first_bad.max());
  const Point cell{1.0 * i, 1.0 * j, 1.0 * k};
  refuse(origin, "makes the tensor indefinite in cell " + format_point(cell, domain.dimensions) +
                     ", counting from 0. Make the off-diagonal entries smaller: xy^2 cannot "
                     "exceed xx*yy, nor the determinant be negative.");
}

}  // namespace

template <class B>
Medium<B>::Medium(const Mesh<B>& mesh, const DiffusionEquation& equation, const Fluid& fluid,
                  const Unknowns& unknowns, DiffusionView& view)
    : mesh_(mesh),
      equation_(equation),
      unknowns_(unknowns),
      view_(view),
      has_wall_law_(fluid.has_wall_law) {
  const int dimensions = mesh.dimensions();
  const TensorValue& tensor = equation.conductivity;
  view.geometry = mesh.geometry();
  bool is_full = tensor.is_full();
  if (fluid.carried != nullptr && fluid.carried->dispersivity) {
    const auto& [longitudinal, transverse, takes_inner_faces, wet] = *fluid.carried->dispersivity;
    takes_inner_faces_ = takes_inner_faces;
    if (!wet.is_constant()) wet_.emplace(mesh, wet, Rule::unchecked, unknowns.variables);
    for (int n = 0; const FieldValue* length : {&longitudinal, &transverse}) {
      Buffer<B>& field = dispersivities_[n];
      Sampler<B>(mesh.geometry(), *length, Rule::not_negative)
          .at_cells(0, field.ensure(mesh.domain().size));
      if (length->is_constant()) {
        uniform_dispersivities_[n] = length->at({}, 0);
        field = {};
      }
      ++n;
    }
    fluid_capacity_ = fluid.carried->fluid_capacity.at({}, 0);
    through_ = fluid.through;
    is_full = is_full || !longitudinal.same_as(transverse);
  }
  for (int axis = 0; axis < 3; ++axis) {
    // An unused axis borrows x's arrays; its differences vanish anyway.
    const int used = axis < dimensions ? axis : 0;
    diagonal_[axis] =
        axis == used ? &add_component(tensor.diagonal[axis], Rule::not_negative, fluid.viscosity)
                     : diagonal_[0];
    view.conductance[axis] = conductance_[used].ensure(mesh.domain().size);
    view.conductivity[axis] = diagonal_[axis]->field.values.data();
    const std::optional<Property<B>>& property = diagonal_[axis]->property;
    if (property && property->value().names(unknowns.own)) view.conductivity_follows_itself = true;
  }
  for (int pair = 0; is_full && pair < dimensions * (dimensions - 1) / 2; ++pair)
    view.cross_conductivity[pair] =
        add_component(tensor.off_diagonal[pair], Rule::any, fluid.viscosity).field.values.data();
  for (int axis = 0; axis < dimensions; ++axis) {
    // A face's factor needs both of its materials at the centres, unless they vary alike.
    const Sampler<B>& sampler = diagonal_[axis]->field.sampler;
    if (is_full || through_ != nullptr ||
        (sampler.value().follows_scalars() && !factors_of(sampler.value())))
      ThinZones<B>::require_none(mesh.geometry(), sampler);
  }
  if (view.conductivity_follows_itself)
    own_slopes_ = {FaceFields<B>(mesh.domain()), FaceFields<B>(mesh.domain())};
  if (equation.saturation) view.conductivity_follows_itself = true;

  if (!fluid.viscosity.same_as(1))
    viscosity_.emplace(mesh, fluid.viscosity, Rule::positive, unknowns.variables);
  if (!std::ranges::all_of(fluid.force, &FieldValue::is_zero))
    for (int axis = 0; axis < dimensions; ++axis)
      view.force[axis] =
          forces_
              .emplace_back(mesh, fluid.force[axis], Rule::any, unknowns.variables, Taken::as_state)
              .values.data();

  if (std::ranges::any_of(equation.conductors, &Conductor::contact_resistance)) {
    contact_resistances_.ensure(std::ssize(mesh.solids()) + 1);
    for (const Conductor& conductor : equation.conductors)
      contact_resistances_.write(conductor.solid + 1, conductor.contact_resistance);
  }

  const auto changes = [](const FieldValue& value) {
    return value.varies_in_time() || value.follows_scalars();
  };
  varies_ = fluid.freezes || changes(fluid.viscosity) ||
            std::ranges::any_of(components_, [&](const Component& component) {
              return changes(component.field.sampler.value());
            });
  force_varies_ = std::ranges::any_of(fluid.force, changes);
  sample_force(0);
}

template <class B>
auto Medium<B>::add_component(const FieldValue& value, Rule rule, const FieldValue& viscosity)
    -> Component& {
  for (Component& known : components_)
    if (!disperses() && rule == Rule::not_negative && known.field.sampler.value().same_as(value))
      return known;
  Component& component =
      components_.emplace_back(Component{{mesh_, value, rule, unknowns_.variables}});
  if (rule == Rule::not_negative && (value.follows_scalars() || viscosity.names(unknowns_.own)))
    component.property.emplace(
        mesh_, viscosity.same_as(1) ? value : combine(Op::divide, {value, viscosity}), unknowns_);
  return component;
}

template <class B>
std::vector<const Property<B>*> Medium<B>::properties() const {
  std::vector<const Property<B>*> all;
  for (const Component& component : components_)
    if (component.property) all.push_back(&*component.property);
  return all;
}

template <class B>
NonlinearConductivity Medium<B>::nonlinear(int axis) const {
  const std::optional<Property<B>>& property = diagonal_[axis]->property;
  if (!property || !property->value().names(unknowns_.own)) return {};
  return {property->view(), view_.conductivity[axis], through_ != nullptr};
}

template <class B>
WallMedium Medium<B>::at_walls() const {
  return {{nonlinear(0), nonlinear(1), nonlinear(2)}, wall_factors_.data()};
}

template <class B>
void Medium<B>::sample_force(double time) {
  for (SampledField<B>& force : forces_) force.sample(mesh_.domain(), time);
}

template <class B>
void Medium<B>::sample(double time) {
  time_ = time;
  const Subdomain& domain = mesh_.domain();
  if (viscosity_) viscosity_->sample(domain, time);
  for (auto& [field, property] : components_) {
    if (property) {
      property->sample(time, field.values.data());
      continue;
    }
    field.sample(domain, time);
    if (has_wall_law_ && mesh_.has_shapes() && field.sampler.value().names_a_coordinate())
      sample_off_walls(B{}, mesh_, field, time);
    if (viscosity_) divide(B{}, domain, viscosity(), field.values.data());
  }
  for (Component& component : components_)
    if (liquid_ != nullptr) close_frozen(B{}, domain, liquid_, component.field.values.data());
  if (view_.has_cross_terms())
    for (const FieldValue& cross : equation_.conductivity.off_diagonal)
      if (!cross.is_zero()) require_semi_definite(B{}, view_, cross.origin);
  if (through_ != nullptr && (*through_)[0] != nullptr) {
    std::array<double*, 6> components{};
    for (std::size_t n = 0; n < components_.size(); ++n)
      components[n] = components_[n].field.values.data();
    if (wet_) wet_->sample(domain, time);
    add_dispersion(B{}, view_.geometry,
                   {*through_,
                    fluid_capacity_,
                    takes_inner_faces_,
                    {dispersivities_[0].data(), dispersivities_[1].data()},
                    uniform_dispersivities_,
                    wet_ ? wet_->values.data() : nullptr},
                   components);
  }
  for (Component& component : components_)
    if (mesh_.has_shapes() &&
        std::ranges::count(view_.cross_conductivity, component.field.values.data(),
                           &CellView<const double>::data) > 0)
      drop_in_cut_cells(B{}, view_.geometry, component.field.values.data());
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    store_conductances(axis, time);
    const bool has_slopes = nonlinear(axis).samples != nullptr;
    const FaceView<double> by_below = has_slopes ? own_slopes_[0][axis] : nullptr;
    const FaceView<double> by_above = has_slopes ? own_slopes_[1][axis] : nullptr;
    if (!equation_.conductors.empty())
      widen_faces(B{}, mesh_, view_.conductivity[axis], axis,
                  {conductance(axis), by_below, by_above});
    if (!contact_resistances_.empty())
      add_contact_resistance(B{}, mesh_, contact_resistances_.data(), axis, conductance(axis),
                             by_below, by_above);
  }
}

/// In a medium that is sampled again and again, thin zones are resolved as factors. Those are
/// constant if all materials follow the solution alike.
template <class B>
void Medium<B>::store_conductances(int axis, double time) {
  const Sampler<B>& sampler = diagonal_[axis]->field.sampler;
  const FieldValue& value = sampler.value();
  const bool resolves = has_zones(value) && !view_.has_cross_terms() && through_ == nullptr;
  Buffer<B>& factors = zone_factors_[axis];
  Buffer<B, std::uint8_t>& mixed = mixed_faces_[axis];
  if (resolves && (factors.empty() || value.varies_in_time() || !mixed.empty())) {
    join_half_cells(B{}, view_, axis, nullptr, conductance(axis));
    if (wall_factors_.empty())
      wall_factors_ = Buffer<B>(std::vector<double>(mesh_.face_count(), 1));
    ThinZones<B>::resolve_walls(mesh_, view_, sampler, time, viscosity(), axis,
                                wall_factors_.data());
    const Index size = mesh_.domain().size;
    // Borders that move are looked for anew.
    const bool is_first = factors.empty();
    if (is_first ? value.follows_scalars() : !mixed.empty() && value.varies_in_time())
      B::fill_bytes(mixed.ensure(size), 1, size);
    const bool all_conduct = ThinZones<B>::resolve_faces(
        view_, sampler, time, viscosity(), axis, varies_,
        varies_ ? factors.ensure(size) : conductance(axis).data(), mixed.data());
    if (!varies_) return;
    if (is_first && all_conduct && factors_of(value)) mixed = {};
  }
  const NonlinearConductivity k = nonlinear(axis);
  if (k.samples == nullptr)
    return join_half_cells(B{}, view_, axis, factors.data(), conductance(axis));
  Kirchhoff<B>::store_conductances(view_, k, unknowns_.field().end, factors.data(), axis,
                                   conductance(axis), own_slopes_[0][axis], own_slopes_[1][axis]);
  add_zone_slopes(unknowns_.own, axis, own_slopes_);
}

template <class B>
void Medium<B>::add_zone_slopes(int variable, int axis, std::array<FaceFields<B>, 2>& slopes) {
  if (mixed_faces_[axis].empty()) return;
  ThinZones<B>::add_face_slopes(view_, sampler(axis), time_, viscosity(), axis,
                                mixed_faces_[axis].data(), variable, unknowns_.field().end,
                                slopes[0][axis], slopes[1][axis]);
}

template <class B>
const double* Medium<B>::wall_factor_slopes(int variable, int axis) {
  if (mixed_faces_[axis].empty()) return nullptr;
  ThinZones<B>::store_wall_slopes(mesh_, view_, sampler(axis), time_, viscosity(), axis, variable,
                                  wall_slopes_.ensure(mesh_.face_count()));
  return wall_slopes_.data();
}

template <class B>
Linearisation Medium<B>::linearised(int variable) {
  Linearisation terms;
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) {
    const std::optional<Property<B>>& property = diagonal_[axis]->property;
    if (!property || !property->value().names(variable)) continue;
    auto& [by_below, by_above] = variable == unknowns_.own ? own_slopes_ : other_slopes_;
    if (by_below.empty())
      other_slopes_ = {FaceFields<B>(mesh_.domain()), FaceFields<B>(mesh_.domain())};
    if (variable != unknowns_.own) {
      Kirchhoff<B>::store_slopes(view_, property->view(), unknowns_.field().end,
                                 zone_factors_[axis].data(), variable, axis, by_below[axis],
                                 by_above[axis]);
      add_zone_slopes(variable, axis, other_slopes_);
    }
    terms.by_below[axis] = by_below[axis];
    terms.by_above[axis] = by_above[axis];
  }
  return terms;
}

template class Medium<CompiledBackend>;

}  // namespace septa
