#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"

#include "kernels/global_sum.hpp"
#include "kernels/transfers.hpp"
#include "solver/finite_volume/ground/wet_faces.hpp"
#include "solver/nonlinear/root.hpp"

namespace septa {

using Kind = ScalarCondition::Kind;

namespace {

/// A face on a seam belongs to the rank above it, but if a solid lies there, only the rank below
/// knows its flow. That travels by way of the halo.
template <class B>
void hand_up_solid_flows(B backend, const Geometry& geometry, int axis, FaceView<double> flows) {
  const Subdomain& domain = geometry.domain;
  const auto layer = [&](int position) { return domain.over(domain.box.layer(axis, position)); };
  const auto rank_at = [&](int by) {
    Int3 direction{};
    direction[axis] = by;
    return domain.rank_beside(direction);
  };
  TransferPlan upwards;
  if (domain.is_cell(axis, domain.cells(axis)))
    upwards.sends.push_back({rank_at(1), layer(domain.cells(axis))});
  if (domain.is_cell(axis, -1)) upwards.receives.push_back({rank_at(-1), layer(-1)});
  Transfers<B>::exchange(*domain.communicator, upwards, {{flows}}, {{flows}});
  if (upwards.receives.empty()) return;
  CellView<const double> mask = geometry.mask;
  const Index stride = domain.stride[axis];
  for_each_cell(backend, "seam_flows", layer(0), [=] SEPTA_HD(Cell face) {
    if (mask[face] == 0) flows[face] = flows[face - stride];
  });
}

/// The laws of the faces, while patches add to them.
struct LawSums {
  double* ambient;
  double* carried;
  double* conductance;
  double* rate;

  LawSums(double* arrays, Index count)
      : ambient(arrays),
        carried(arrays + count),
        conductance(arrays + 2 * count),
        rate(arrays + 3 * count) {}

  SEPTA_HD void conduct(Index n, double more, double to) const {
    conductance[n] += more;
    if (more > 0) ambient[n] += (to - ambient[n]) * (more / conductance[n]);
  }
};

/// The half cell behind one patch's share of a face.
struct HalfCellAtWall {
  Cell cell;
  int axis;
  double area;   ///< of the true wall behind the whole face
  double shape;  ///< area / distance
  double conductance;
  double drive;
  bool is_film;

  SEPTA_HD HalfCellAtWall(const DiffusionView& view, const WallMedium& medium, const FaceLaws& laws,
                          const Location& location, Index n, double share)
      : cell(cell_of(laws.faces[n], location)),
        axis(axis_of(laws.faces[n].side)),
        area(laws.faces[n].is_on_solid() ? laws.walls[n].area
                                         : view.geometry.face_area(cell, laws.faces[n].side)),
        drive(laws.drive(n, view)),
        is_film(medium.films != nullptr && medium.films[n] > 0) {
    const double factor = medium.factors == nullptr ? 1 : medium.factors[n];
    shape = share * area / laws.walls[n].distance * std::fabs(factor);
    conductance = is_film ? share * medium.films[n]
                          : shape * (factor < 0 ? 1 : view.conductivity[axis][cell]);
  }

  /// Conductances for a wall at `surface`: the secant one, and the slopes at both ends.
  SEPTA_HD NonlinearConductivity::Span towards(const WallMedium& medium, double own,
                                               double surface) const {
    if (is_film || medium.nonlinear[axis].samples == nullptr)
      return {conductance, conductance, conductance};
    const NonlinearConductivity::Span k = medium.nonlinear[axis].from(cell, own, surface);
    return {shape * k.mean, shape * k.at_own, shape * k.at_other};
  }
};

/// What a formula lets in per area, at this value on the face, with its slope by one variable.
SEPTA_HD Dual<1> inflow_per_area(const FormulaView& formula, const Geometry& geometry,
                                 Site<Dual<1>> site, unsigned spans, int own, double surface,
                                 int seed) {
  site.replaced = own;
  site.replacement = {surface, 0, seed == own ? 1.0 : 0.0};
  site.seed = seed;
  return mean_over_cell(formula, geometry, site, spans, 24);
}

/// The inflow per area of a flux or transfer condition, as a formula.
FieldValue inflow_formula(const ScalarCondition& condition, int own) {
  if (condition.kind == Kind::flux) return condition.value;
  return combine(
      Op::multiply,
      {condition.transfer, combine(Op::subtract, {condition.value, program_of(Op::scalar, own)})});
}

}  // namespace

template <class B>
ScalarBoundaries<B>::ScalarBoundaries(const Mesh<B>& mesh,
                                      const Boundaries<ScalarCondition>& conditions,
                                      const Unknowns& unknowns, const DiffusionView& view,
                                      bool is_wetted, bool has_films)
    : mesh_(mesh), unknowns_(unknowns), view_(view), arrays_(6 * Index{mesh.face_count()}) {
  bool any_nonlinear = false;
  for (Patch<B, ScalarCondition>& patch : assign_patches(mesh, conditions)) {
    const ScalarCondition& condition = *patch.condition;
    needs_supply_ = needs_supply_ || patch.boundary >= 6;
    if (condition.kind == Kind::flux && condition.value.is_zero()) continue;
    const bool follows =
        condition.value.follows_scalars() || condition.transfer.follows_scalars() ||
        (condition.kind == Kind::transfer && view.conductivity_follows_itself && !is_wetted);
    const bool is_amount =
        follows || (condition.kind != Kind::value && condition.kind != Kind::transfer);
    const FieldValue value = follows ? inflow_formula(condition, unknowns.own) : condition.value;
    Sampler<B> values(mesh.geometry(), is_amount ? patch.within(value) : value, Rule::any,
                      unknowns.variables, is_amount ? Taken::as_mean : Taken::at_centre);
    Sampler<B> transfer(mesh.geometry(), follows ? 0 : patch.within(condition.transfer),
                        Rule::not_negative, nullptr, Taken::as_mean);
    parts_.push_back({std::move(patch), std::move(values), std::move(transfer), follows});
    any_nonlinear = any_nonlinear || follows || view.conductivity_follows_itself;
    values_vary_ = values_vary_ || condition.value.varies_in_time();
    conductance_varies_ = conductance_varies_ || follows || is_wetted ||
                          condition.transfer.varies_in_time() ||
                          (has_films && condition.kind == Kind::transfer);
    needs_supply_ = needs_supply_ || follows || condition.kind == Kind::flux ||
                    condition.kind == Kind::seepage || condition.kind == Kind::free_drainage;
  }
  // Never empty, so that all ranks agree on it.
  if (any_nonlinear) slopes_.ensure(std::ssize(unknowns.coupled) * mesh.face_count() + 1);
  choose_kinds(conditions.openings);
  const LawSums sums(arrays_.data(), mesh.face_count());
  laws_ = {mesh.faces(), mesh.walls(),     kind_.data(), sums.ambient,
           sums.carried, sums.conductance, sums.rate};
}

/// On a face that patches share, fluid brings the values of those that lie where it can pass. An
/// `inflow` is the likeliest to be meant for it.
template <class B>
void ScalarBoundaries<B>::choose_kinds(const std::array<FieldValue, 6>& openings) {
  std::vector<Kind> kinds(mesh_.face_count(), Kind::flux);
  std::vector<double> totals(kinds.size());
  std::vector<std::vector<double>> weights(parts_.size());
  for (const Kind kind : {Kind::transfer, Kind::value, Kind::inflow})
    for (std::size_t n = 0; n < parts_.size(); ++n) {
      const Patch<B, ScalarCondition>& patch = parts_[n].patch;
      if (patch.condition->kind != kind) continue;
      Buffer<B> open(patch.count);
      Sampler<B>(mesh_.geometry(), patch.within(patch.boundary < 6 ? openings[patch.boundary] : 1),
                 Rule::any, nullptr, Taken::as_mean)
          .at_locations(mesh_.face_locations() + patch.first, patch.count, 0, open.data());
      weights[n] = open.to_host();
      const std::vector<double> shares = patch.shares.to_host();
      for (int k = 0, face = patch.first; k < patch.count; ++k, ++face) {
        if (shares[k] == 0) continue;
        weights[n][k] += 1e-12 * shares[k];
        totals[face] =
            (std::exchange(kinds[face], kind) == kind ? totals[face] : 0) + weights[n][k];
      }
    }
  for (std::size_t n = 0; n < parts_.size(); ++n) {
    for (int k = 0; k < std::ssize(weights[n]); ++k)
      if (weights[n][k] > 0) weights[n][k] /= totals[parts_[n].patch.first + k];
    parts_[n].carried_weights = Buffer<B>(weights[n]);
  }
  kind_ = Buffer<B, Kind>(kinds);
}

template <class B>
void ScalarBoundaries<B>::sample(double time, const WallMedium& medium) {
  arrays_.zero();
  slopes_.zero();
  for (const Part& part : parts_)
    part.is_nonlinear ? add_nonlinear(part, time, medium) : add_linear(part, time, medium);
}

template <class B>
void ScalarBoundaries<B>::add_linear(const Part& part, double time, const WallMedium& medium) {
  const Index count = mesh_.face_count();
  const int first = part.patch.first;
  const Location* locations = mesh_.face_locations();
  const double* shares = part.patch.shares.data();
  double* value = arrays_.data() + 4 * count;
  double* transfer = value + count;
  const Kind kind = part.patch.condition->kind;
  part.value.at_locations((kind == Kind::value ? mesh_.value_locations() : locations) + first,
                          part.patch.count, time, value + first, shares);
  if (kind == Kind::transfer)
    part.transfer.at_locations(locations + first, part.patch.count, time, transfer + first, shares);

  const DiffusionView view = view_;
  const FaceLaws laws = laws_;
  const LawSums sums(arrays_.data(), count);
  const double* weights = part.carried_weights.data();
  CellView<const double> own = view.conductivity_follows_itself ? unknowns_.field().end : nullptr;
  double* slopes =
      own == nullptr ? nullptr : slopes_.data() + count * unknowns_.place_of(unknowns_.own);
  if (medium.wetting != nullptr && kind != Kind::flux) {
    const WettingView wetting = *medium.wetting;
    const auto add_wet = [=] SEPTA_HD(Cell n) {
      if (shares[n - first] == 0) return;
      const HalfCellAtWall half(view, medium, laws, locations[n], n, shares[n - first]);
      const WetFace face{half.cell,
                         half.axis,
                         half.area,
                         shares[n - first],
                         half.conductance,
                         half.drive,
                         laws.walls[n].normal[wetting.up],
                         laws.walls[n].depth};
      const WetFaceLaw law = face.law(wetting, view, kind, own[half.cell], value[n], transfer[n]);
      if (kind == laws.kind[n] && kind == Kind::value) sums.carried[n] = value[n];
      sums.conduct(n, law.conductance, law.ambient);
      sums.rate[n] += law.rate;
      slopes[n] += law.slope;
    };
    return for_each_cell(B{}, "wet_face_laws", part.patch.range(), seldom(add_wet));
  }
  const auto add = [=] SEPTA_HD(Cell n) {
    const double share = shares[n - first];
    if (share == 0) return;
    const HalfCellAtWall half(view, medium, laws, locations[n], n, share);
    if (kind == laws.kind[n] && gives_a_value(kind))
      sums.carried[n] += value[n] * (weights[n - first] / (kind == Kind::value ? 1 : share));
    if (kind == Kind::flux) sums.rate[n] += value[n] * half.area;
    if (kind == Kind::transfer)
      sums.conduct(n, in_series(half.conductance, transfer[n] * half.area), value[n]);
    if (kind != Kind::value) return;
    const auto span = half.towards(medium, own == nullptr ? 0 : own[half.cell], value[n]);
    sums.conduct(n, span.mean, value[n]);
    if (slopes != nullptr) slopes[n] += span.mean - span.at_own;
  };
  for_each_cell(B{}, "face_laws", part.patch.range(), seldom(add));
}

/// Finds the value s on each face at which the half cell conducts what the law q(s) lets in.
template <class B>
void ScalarBoundaries<B>::add_nonlinear(const Part& part, double time, const WallMedium& medium) {
  const Index count = mesh_.face_count();
  const int first = part.patch.first;
  const DiffusionView view = view_;
  const FaceLaws laws = laws_;
  const Location* locations = mesh_.face_locations();
  const double* shares = part.patch.shares.data();
  const LawSums sums(arrays_.data(), count);
  const FormulaView formula = part.value.view(time);
  const unsigned spans = part.value.spans();
  const Variable own = unknowns_.field();
  const int number = unknowns_.own;
  for (const int variable : unknowns_.coupled) {
    if (variable != number && !part.value.value().names(variable)) continue;
    double* slopes = slopes_.data() + count * unknowns_.place_of(variable);
    const auto add = [=] SEPTA_HD(Cell n) {
      const double share = shares[n - first];
      if (share == 0) return;
      const HalfCellAtWall half(view, medium, laws, locations[n], n, share);
      const double inside = own.end[half.cell];
      Site<Dual<1>> site(locations[n].position, time, half.cell);
      site.boundary_face = n;
      const auto inflow = [&](double surface, int seed) {
        return half.area * inflow_per_area(formula, view.geometry, site, spans & locations[n].spans,
                                           number, surface, seed);
      };
      const bool conducts = half.conductance > 0 || medium.nonlinear[half.axis].samples != nullptr;
      const auto excess = [&](double surface) {
        const auto span = half.towards(medium, inside, surface);
        return Dual<1>(span.mean * (surface - inside + half.drive), 0, span.at_other) -
               inflow(surface, number);
      };
      const double surface = conducts ? increasing_root(excess, inside - half.drive) : inside;
      const auto span = half.towards(medium, inside, surface);
      const Dual<1> law = inflow(surface, number);
      // The implicit function theorem gives the slopes through s.
      const double stiffness = span.at_other - law.derivative[0];
      const bool is_regular = conducts && stiffness > 0;
      if (variable != number) {
        slopes[n] +=
            inflow(surface, variable).derivative[0] * (is_regular ? span.at_other / stiffness : 1);
        return;
      }
      const double slope = law.derivative[0] * (is_regular ? span.at_own / stiffness : 1);
      const double conductance = std::fmax(-slope, 0.0);
      // The ambient value stays the same throughout a step, as line-implicit stages need.
      const double ambient = own.start[half.cell];
      sums.conduct(n, conductance, ambient);
      sums.rate[n] += law.value - conductance * (ambient - inside + half.drive);
      slopes[n] += slope + conductance;
    };
    for_each_cell(B{}, "nonlinear_face_laws", part.patch.range(), seldom(add));
  }
}

template <class B>
void ScalarBoundaries<B>::add_slopes(int variable, CellView<double> in_cell) const {
  if (!is_nonlinear()) return;
  const BoundaryFace* faces = mesh_.faces();
  const double* slopes = slopes_.data() + Index{mesh_.face_count()} * unknowns_.place_of(variable);
  for (const FaceGroup& group : mesh_.face_groups())
    for_each_cell(B{}, "boundary_slopes", group.range(),
                  [=] SEPTA_HD(Cell n) { in_cell[faces[n].cell] += slopes[n]; });
}

/// An inflow q changes by q dk/k, times the half cell's share of the resistance.
template <class B>
void ScalarBoundaries<B>::add_slopes(int variable, int axis, const PropertyView& conductivity,
                                     const WallMedium& medium, const double* of_factors,
                                     CellView<double> in_cell) const {
  const bool is_own = variable == unknowns_.own;  // the laws then have the conductivity's slope
  if (is_own && of_factors == nullptr) return;
  const DiffusionView view = view_;
  const FaceLaws laws = laws_;
  const Location* locations = mesh_.face_locations();
  CellView<const double> values = unknowns_.field().end;
  const auto add = [=] SEPTA_HD(Cell n) {
    const HalfCellAtWall half(view, medium, laws, locations[n], n, 1);
    if (!(laws.conductance[n] > 0 && half.conductance > 0)) return;
    const double own = values[half.cell];
    const bool is_held = laws.kind[n] == Kind::value;
    const auto k =
        conductivity.mean<Dual<1>>(half.cell, own, is_held ? laws.ambient[n] : own, variable);
    in_cell[half.cell] += (laws.inflow(n, own) + laws.conductance[n] * half.drive) *
                          (is_held ? 1 : laws.conductance[n] / half.conductance) *
                          ((is_own ? 0 : finite_slope(k.derivative[0] / k.value)) +
                           (of_factors == nullptr ? 0 : of_factors[n]));
  };
  for (const FaceGroup& group : mesh_.face_groups())
    if (axis_of(group.side) == axis) for_each_cell(B{}, "wall_slopes", group.range(), seldom(add));
}

template <class B>
bool ScalarBoundaries<B>::may_grow() const {
  if (!is_nonlinear()) return false;
  const double* conductance = laws_.conductance;
  const double* slopes =
      slopes_.data() + Index{mesh_.face_count()} * unknowns_.place_of(unknowns_.own);
  return global_total(
             B{}, "boundary_growth", mesh_.domain(), Range::flat(mesh_.face_count()),
             [=] SEPTA_HD(Cell n) { return Maximum{{slopes[n] - 1.000001 * conductance[n]}}; })
             .max() > 0;
}

template <class B>
std::array<double, 2> ScalarBoundaries<B>::store_offsets(CellView<const double> values,
                                                         double* offsets) const {
  const DiffusionView view = view_;
  const FaceLaws laws = laws_;
  const Location* locations = mesh_.face_locations();
  const WallMedium medium{.films = films_};
  const auto store = [=] SEPTA_HD(Cell n) {
    const HalfCellAtWall half(view, medium, laws, locations[n], n, 1);
    const double own = values[half.cell];
    const double inflow = laws.inflow(n, own) + laws.conductance[n] * half.drive;
    double offset = half.conductance > 0 ? inflow / half.conductance - half.drive : 0;
    if (laws.kind[n] == Kind::value) offset = laws.carried[n] - own;
    const double change = std::fabs(offset - offsets[n]);
    offsets[n] = offset;
    return Totals<0, 2>{{change, std::fabs(offset) + 1e-4 * std::fabs(own)}};
  };
  return global_total(B{}, "face_offsets", mesh_.domain(), Range::flat(mesh_.face_count()),
                      seldom(store))
      .values;
}

template <class B>
DataRange ScalarBoundaries<B>::data(const double* weights) const {
  const FaceLaws laws = laws_;
  const auto gather = [=] SEPTA_HD(Cell n) {
    const bool conducts = laws.conductance[n] > 0;
    Extremes given = conducts ? extremes_of(laws.ambient[n]) : Extremes{};
    const Extremes imposed =
        laws.kind[n] == Kind::value ? extremes_of(laws.carried[n]) : Extremes{};
    if (weights != nullptr ? weights[n] > 0 : laws.kind[n] == Kind::inflow)
      given.include(extremes_of(laws.carried[n]));
    return Totals<1, 6>{{laws.conductance[n], given.max(0), given.max(1), imposed.max(0),
                         imposed.max(1), laws.rate[n], -laws.rate[n]}};
  };
  const auto found = global_total(B{}, "boundary_data", mesh_.domain(),
                                  Range::flat(mesh_.face_count()), seldom(gather));
  const bool follows = std::ranges::any_of(parts_, &Part::is_nonlinear);
  return {{-found.max(0), found.max(1)},
          {-found.max(2), found.max(3)},
          found.sum(),
          follows || found.max(4) > 0,
          follows || found.max(5) > 0};
}

template <class B>
void ScalarBoundaries<B>::store_conductances(std::array<FaceView<double>, 3> conductance,
                                             CellView<double> leak) const {
  const FaceLaws laws = laws_;
  const Subdomain& domain = mesh_.domain();
  if (leak != nullptr) B::fill_bytes(leak, 0, domain.size * sizeof(double));
  for (const FaceGroup& group : mesh_.face_groups()) {
    const int axis = axis_of(group.side);
    FaceView<double> faces = conductance[axis] + (is_high(group.side) ? domain.stride[axis] : 0);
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
void ScalarBoundaries<B>::add_supply(CellView<double> supply) const {
  const DiffusionView view = view_;
  const FaceLaws laws = laws_;
  const Range layout = mesh_.domain();
  for (const FaceGroup& group : mesh_.face_groups())
    for_each_cell(B{}, "boundary_supply", group.range(), [=] SEPTA_HD(Cell n) {
      const BoundaryFace face = laws.faces[n];
      if (face.is_on_solid()) {
        supply[face.cell] += laws.inflow(n, 0) + laws.driven_inflow(n, view);
      } else {
        supply[face.cell] += laws.rate[n];
        supply[beyond(layout, face)] = laws.rate[n];
      }
    });
}

template <class B>
void ScalarBoundaries<B>::store_inflows(CellView<const double> temperature, double* inflows) const {
  const DiffusionView view = view_;
  const FaceLaws laws = laws_;
  const auto store = [=] SEPTA_HD(Cell n) {
    inflows[n] = laws.inflow(n, temperature[laws.faces[n].cell]) + laws.driven_inflow(n, view);
  };
  for_each_cell(B{}, "boundary_inflows", Range::flat(mesh_.face_count()), seldom(store));
}

template <class B>
void ScalarBoundaries<B>::write_solid_flows(CellView<const double> temperature, int axis,
                                            FaceView<double> flows) const {
  const DiffusionView view = view_;
  const FaceLaws laws = laws_;
  const Location* locations = mesh_.face_locations();
  for_each_cell(B{}, "solid_flows", Range::flat(mesh_.face_count()), [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = laws.faces[n];
    if (!face.is_on_solid() || axis_of(face.side) != axis) return;
    const Subdomain& domain = view.geometry.domain;
    const Cell cell = cell_of(face, locations[n]);
    if (view.geometry.is_cut(cell) ||
        view.geometry.is_active(view.geometry.neighbour(cell, face.side)))
      return;
    Cell stored = view.geometry.face(cell, face.side);
    if (stored.along(axis) == domain.cells(axis) && domain.wraps(axis))
      stored = domain.shifted(stored, axis, -domain.cells(axis));
    const double inflow = laws.inflow(n, temperature[face.cell]) + laws.driven_inflow(n, view);
    flows[stored] = is_high(face.side) ? -inflow : inflow;
  });
  if (mesh_.domain().is_split(axis)) hand_up_solid_flows(B{}, mesh_.geometry(), axis, flows);
}

template <class B>
void ScalarBoundaries<B>::set_ambient(AnyField temperature) const {
  const FaceLaws laws = laws_;
  const Range layout = mesh_.domain();
  for_each_cell(B{}, "ambient_values", Range::flat(mesh_.face_count()), [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = laws.faces[n];
    if (!face.is_on_solid()) temperature.set(beyond(layout, face), laws.ambient[n]);
  });
}

template <class B>
void ScalarBoundaries<B>::apply(AnyField temperature) const {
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

template <class B>
Dual<1> ScalarBoundaries<B>::inflow_at_level(const Part& part, double time, double level) const {
  const DiffusionView view = view_;
  const FaceLaws laws = laws_;
  const Location* locations = mesh_.face_locations();
  const double* shares = part.patch.shares.data();
  const int first = part.patch.first;
  const FormulaView formula = part.value.view(time);
  const unsigned spans = part.value.spans();
  const int own = unknowns_.own;
  const auto gather = [=] SEPTA_HD(Cell n) {
    if (shares[n - first] == 0) return Totals<2>{};
    const HalfCellAtWall half(view, {}, laws, locations[n], n, 1);
    Site<Dual<1>> site(locations[n].position, time, half.cell);
    site.boundary_face = n;
    const Dual<1> inflow = half.area * inflow_per_area(formula, view.geometry, site,
                                                       spans & locations[n].spans, own, level, own);
    return Totals<2>{{inflow.value, inflow.derivative[0]}};
  };
  const auto found =
      global_total(B{}, "inflow_at_level", mesh_.domain(), part.patch.range(), seldom(gather));
  return {found.sum(0), 0, found.sum(1)};
}

template <class B>
std::optional<double> ScalarBoundaries<B>::balanced_level(double time, double supply) const {
  const auto is_a_flux = [](const Part& part) {
    return part.is_nonlinear || part.patch.condition->kind == Kind::flux;
  };
  if (std::ranges::none_of(parts_, &Part::is_nonlinear) || !std::ranges::all_of(parts_, is_a_flux))
    return std::nullopt;
  const auto excess = [&](double level) {
    Dual<1> outflow(-supply);
    for (const Part& part : parts_) outflow = outflow - inflow_at_level(part, time, level);
    return outflow;
  };
  constexpr double start = 1;  // at 0, a power of the temperature would hide the root
  const double level = increasing_root(excess, start);
  return level != start && std::isfinite(level) ? std::optional(level) : std::nullopt;
}

template <class B>
void ScalarBoundaries<B>::set_films(const double* films, CellView<double> field) {
  films_ = films;
  const BoundaryFace* faces = mesh_.faces();
  const Range layout = mesh_.domain();
  for_each_cell(B{}, "beyond_sides", Range::flat(mesh_.face_count()), [=] SEPTA_HD(Cell n) {
    if (!faces[n].is_on_solid()) field[beyond(layout, faces[n])] = films[n];
  });
  fill_halo(B{}, mesh_.domain(), field);
}

template class ScalarBoundaries<CompiledBackend>;

}  // namespace septa
