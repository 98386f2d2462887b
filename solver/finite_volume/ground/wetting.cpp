#include "solver/finite_volume/ground/wetting.hpp"

#include "grid/cell_numbers.hpp"
#include "kernels/error.hpp"

namespace septa {
namespace {

/// Where the laws of a cell go.
struct CellLaws {
  Variable heads;
  CellView<const double> held;
  CellView<double> relative;
  CellView<double> slope;
  CellView<double> secant;
  CellView<double> tangent;

  SEPTA_HD void conduct(Cell cell, const Dual<1>& share, double least) const {
    relative[cell] = share.value <= least ? least : share.value;
    slope[cell] = share.value <= least ? 0 : share.derivative[0];
  }
  template <class Stored>
  SEPTA_HD void store(Cell cell, Stored stored, double least_slope) const {
    const Dual<1> now = stored(heads.end[cell]);
    const Dual<1> before = stored(heads.start[cell]);
    const double change = heads.end[cell] - heads.start[cell];
    const double gain = now.value - before.value;
    // In very dry soil the gain would be lost in the rounding of the residual water.
    double mean = (now.derivative[0] + before.derivative[0]) / 2;
    const bool is_straight = std::fabs(now.derivative[0] - mean) < 0.1 * mean;
    if (change != 0 && !(is_straight && std::fabs(gain) < 1e-7 * now.value)) mean = gain / change;
    const double is_free = held == nullptr ? 1 : 1 - held[cell];
    secant[cell] = mean < 0 ? 0 : is_free * mean;
    tangent[cell] = is_free * larger(now.derivative[0], larger(least_slope, 0));
  }
};

/// Where that of a face goes.
struct FaceLaw {
  FaceView<const double> saturated;
  FaceView<double> conductance;
  FaceView<double> by_below;
  FaceView<double> by_above;

  /// The matrix stays monotone: the slopes take back at most this share of the conductance.
  SEPTA_HD void set(Cell face, const Dual<2>& relative, double drop, double most) const {
    const double full = saturated[face];
    const double own = conductance[face] = full * relative.value;
    by_below[face] = larger(full * drop * relative.derivative[0], -most * own);
    by_above[face] = smaller(full * drop * relative.derivative[1], most * own);
  }
};

template <class B>
std::string place_of(const Mesh<B>& mesh, double number) {
  return format_point(mesh.grid().centre(cell_with_number(mesh.domain(), number)),
                      mesh.dimensions());
}

}  // namespace

template <class B>
Wetting<B>::Wetting(const Mesh<B>& mesh, const Saturation& saturation, const Unknowns& unknowns,
                    DiffusionView& view)
    : mesh_(mesh),
      unknowns_(unknowns),
      view_(view),
      unconfined_(mesh.domain().size),
      relative_(mesh.new_field()),
      relative_slope_(mesh.new_field()),
      secant_(mesh.new_field()),
      tangent_(mesh.new_field()) {
  wetting_ = {mesh.geometry(),       mesh.grid().up(),
              saturation.weighting,  saturation.leakance,
              saturation.is_perched, saturation.compresses_if_full,
              unconfined_.data(),    nullptr,
              view.capacity,         view.uniform_capacity};
  view.capacity = secant_.data();
  view.unconfined = unconfined_.data();
  wetting_.relative = relative_.data();
  wetting_.relative_slope = relative_slope_.data();
  const bool varies_across = saturation.soil || saturation.is_perched ||
                             saturation.leakance != Saturation::Leakance::constant;
  for (int axis = 0; axis < mesh.dimensions() - (varies_across ? 0 : 1); ++axis)
    for (auto* fields : {&saturated_, &by_below_, &by_above_}) (*fields)[axis] = mesh.new_field();
  mark_cells(saturation);
  if (!saturation.soil && view.force[wetting_.up] != nullptr)
    own_force_ = std::exchange(view.force[wetting_.up], force_.ensure(mesh.domain().size));
  if (!saturation.soil) return;
  wetting_.is_soil = true;
  error_weights_ = mesh.new_field();
  const auto prepare = [&](std::optional<Property<B>>& law, const FieldValue& formula) {
    law.emplace(mesh, formula, unknowns).sample(0, relative_.data());
    law->require_valid();
    return law->view();
  };
  wetting_.water_content = prepare(water_content_, saturation.soil->water_content);
  wetting_.permeability = prepare(permeability_, saturation.soil->relative_permeability);
}

template <class B>
void Wetting<B>::mark_cells(const Saturation& saturation) {
  const Subdomain& domain = mesh_.domain();
  CellView<double> flags = secant_.data();
  Sampler<B>(mesh_.geometry(), saturation.unconfined).at_cells(0, flags);
  fill_halo(B{}, domain, flags);
  CellView<std::uint8_t> unconfined = unconfined_.data();
  for_each_cell(B{}, "unconfined_cells", domain.over(domain.with_halo()),
                [=] SEPTA_HD(Cell cell) { unconfined[cell] = flags[cell] != 0 ? 1 : 0; });
  if (saturation.soil) return;
  if (!saturation.rewetting.same_as(1)) {
    CellView<double> may_wet = rewetting_.ensure(domain.size);
    Sampler<B>(mesh_.geometry(), saturation.rewetting).at_cells(0, may_wet);
    for_each_cell(B{}, "rewetting_cells", domain,
                  [=] SEPTA_HD(Cell cell) { may_wet[cell] = may_wet[cell] != 0 ? 1 : 0; });
  }
  CellView<double> yield = specific_yield_.ensure(domain.size);
  wetting_.specific_yield = yield;
  Sampler<B>(mesh_.geometry(), saturation.yielding).at_cells(0, flags);
  Sampler<B>(mesh_.geometry(), saturation.specific_yield, Rule::not_negative).at_cells(0, yield);
  for_each_cell(B{}, "yielding_cells", domain,
                [=] SEPTA_HD(Cell cell) { yield[cell] = flags[cell] != 0 ? yield[cell] : -1; });
  const auto find = [=] SEPTA_HD(Cell cell) {
    return Maximum{{yield[cell] > 1 ? cell_number(domain, cell) : -1}};
  };
  if (const double found = global_total(B{}, "excess_yield", domain, seldom(find)).max();
      found >= 0)
    refuse(saturation.specific_yield.origin,
           "is above 1 at " + place_of(mesh_, found) +
               ", but is a share of the ground's volume. For 20%, write 0.2.");
}

template <class B>
void Wetting<B>::keep_saturated() {
  for (int axis = 0; axis < 3; ++axis)
    if (!saturated_[axis].empty()) saturated_[axis].copy_from(view_.conductance[axis]);
}

/// A cell's head lies at its centre, so its force acts over half its height, however little water
/// it holds. A film's own density would move the water table by more than the film is deep.
template <class B>
void Wetting<B>::weigh_force() {
  if (force_.empty()) return;
  const WettingView wetting = wetting_;
  CellView<const double> heads = unknowns_.field().end;
  CellView<const double> own = own_force_;
  CellView<double> force = force_.data();
  for_each_cell(B{}, "wet_force", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    const Cell below = wetting.geometry.neighbour(cell, side_of(wetting.up, false));
    const bool floats = wetting.unconfined[cell] != 0 && wetting.geometry.is_active(below);
    const double wet = (heads[cell] - wetting.bottom(cell)) / wetting.height(cell);
    const double dry = floats ? smaller(larger(1 - wet, 0), 1) : 0;
    force[cell] = own[cell] + dry * (own[below] - own[cell]);
  });
  fill_halo(B{}, mesh_.domain(), force);
}

/// The secant capacity makes a step conserve the water itself: Richards' equation in mixed form.
template <class B>
void Wetting<B>::sample_soil() {
  const WettingView wetting = wetting_;
  const CellLaws laws{unknowns_.field(),      view_.held,     relative_.data(),
                      relative_slope_.data(), secant_.data(), tangent_.data()};
  CellView<double> weights = error_weights_.data();
  const auto sample = [=] SEPTA_HD(Cell cell) {
    if (!wetting.geometry.is_unmasked(cell)) return;
    laws.conduct(cell, WettingView::law_of_soil(wetting.permeability, cell, laws.heads.end[cell]),
                 1e-40);
    laws.store(
        cell, [&](double head) { return wetting.stored_in_soil(cell, head); }, 0);
    // The head of a dry soil may be far out, and its water hardly at all.
    weights[cell] = laws.secant[cell] * laws.secant[cell];
  };
  for_each_cell(B{}, "soil", mesh_.domain(), seldom(sample));
  fill_halos(B{}, mesh_.domain(), {laws.relative, laws.slope});
}

template <class B>
void Wetting<B>::sample_water_table() {
  const WettingView wetting = wetting_;
  const CellLaws laws{unknowns_.field(),      view_.held,     relative_.data(),
                      relative_slope_.data(), secant_.data(), tangent_.data()};
  if (laws.heads.start != laws.heads.end) error_weights_.ensure(mesh_.domain().size);
  CellView<double> weights = error_weights_.data();
  for_each_cell(B{}, "water_table", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    if (!wetting.geometry.is_unmasked(cell)) return;
    const double height = wetting.height(cell);
    const double bottom = wetting.bottom(cell);
    const double depth = laws.heads.end[cell] - bottom;
    const bool is_full = wetting.unconfined[cell] == 0 || depth >= height;
    laws.conduct(cell, is_full ? Dual<1>(1) : 1 / height * Dual<1>(depth, 0), WettingView::trace);
    // The least slope gives a closed region that is dry throughout a matrix that is not singular.
    laws.store(
        cell, [&](double head) { return wetting.stored_below(cell, head - bottom, height); },
        depth < 0 ? 1e-9 * wetting.specific_yield[cell] / height : 0);
    // The head of a cell that stored nothing at the start may jump, however short the step.
    if (weights != nullptr)
      weights[cell] = smaller(
          laws.secant[cell],
          wetting.stored_below(cell, laws.heads.start[cell] - bottom, height).derivative[0]);
  });
  fill_halos(B{}, mesh_.domain(), {laws.relative, laws.slope});
}

template <class B>
void Wetting<B>::weigh_faces(const std::array<FaceView<double>, 3>& conductances) {
  const WettingView wetting = wetting_;
  const DiffusionView view = view_;
  CellView<const double> heads = unknowns_.field().end;
  for (int axis = 0; axis < 3; ++axis) {
    if (saturated_[axis].empty()) continue;
    const FaceLaw law{saturated_[axis].data(), conductances[axis], by_below_[axis].data(),
                      by_above_[axis].data()};
    const Index stride = mesh_.domain().stride[axis];
    const bool is_across = axis == wetting.up && !wetting.is_soil;
    if (!is_across && wetting.weighting == Saturation::Weighting::upstream &&
        view.force[0] == nullptr) {
      // Most imported models spend their time here, and this much vectorises.
      for_each_cell(
          B{}, "upstream_conductance", mesh_.domain().faces(axis), [=] SEPTA_HD(Cell face) {
            const double drop = heads[face - stride] - heads[face];
            const Dual<2> low(wetting.relative[face - stride], 0,
                              wetting.relative_slope[face - stride]);
            const Dual<2> high(wetting.relative[face], 1, wetting.relative_slope[face]);
            law.set(face, (drop > 0 ? 1.0 : 0.0) * low + (drop > 0 ? 0.0 : 1.0) * high, drop, 1);
          });
      continue;
    }
    const bool needs_halves = is_across ? wetting.leakance != Saturation::Leakance::constant
                                        : wetting.weighting == Saturation::Weighting::harmonic;
    FaceView<const double> walls = needs_halves && !is_across ? walls_[axis] : nullptr;
    const auto weigh = [=] SEPTA_HD(Cell face) {
      if (!(law.saturated[face] > 0) ||
          (wetting.relative[face - stride] == 1 && wetting.relative[face] == 1))
        return law.set(face, Dual<2>(1), 0, 1);
      const Cell below = view.geometry.domain.shifted(face, axis, -1);
      const double drop = heads[below] - heads[face] + view.drive(face, axis);
      double first = 0.5;
      if (needs_halves) {
        const double other = view.half_conductance(face, side_of(axis, false));
        const double both = view.half_conductance(below, side_of(axis, true)) + other;
        if (both > 0) first = other / both;
      }
      const WetSide low = wetting.side(below, heads[below], 0);
      const WetSide high = wetting.side(face, heads[face], 1);
      if (is_across) return law.set(face, wetting.across(low, high, first), drop, 1 - 1e-9);
      const double walled = walls == nullptr ? 0 : law.saturated[face] * walls[face];
      law.set(face, wetting.along(low, high, drop > 0, first, walled), drop, 0.99);
    };
    for_each_cell(B{}, "wet_conductance", mesh_.domain().faces(axis), weigh);
  }
}

template <class B>
Linearisation Wetting<B>::linearised(double rate, CellView<double> in_cell) const {
  const Geometry geometry = mesh_.geometry();
  CellView<const double> secant = secant_.data();
  CellView<const double> tangent = tangent_.data();
  const WettingView wetting = wetting_;
  const DiffusionView view = view_;
  CellView<const double> heads = unknowns_.field().end;
  if (rate > 0)
    for_each_cell(B{}, "water_slopes", geometry.domain, [=] SEPTA_HD(Cell cell) {
      const double scale = rate * geometry.volume(cell);
      double slope = tangent[cell];
      // In a short step, a dry cell's least slope would outweigh its exchanges and its trace, and
      // stall the iteration. It need only stand out from the rounding of the diagonal.
      if (!wetting.is_soil && wetting.relative[cell] == WettingView::trace &&
          wetting.specific_yield[cell] > 0 && heads[cell] < wetting.bottom(cell)) {
        const double full =
            view.half_conductance(cell, 0) + view.half_conductance(cell, 2 * wetting.up);
        if (full > 0) slope = smaller(slope, 1e-14 * full / scale);
      }
      in_cell[cell] -= scale * (slope - secant[cell]);
    });
  if (is_watching_) return {};
  return {nullptr,
          {by_below_[0].data(), by_below_[1].data(), by_below_[2].data()},
          {by_above_[0].data(), by_above_[1].data(), by_above_[2].data()}};
}

/// That is the water in the last digit of each head, and the trace that dry cells conduct over the
/// height of the grid.
template <class B>
double Wetting<B>::noise(double rate) const {
  if (wetting_.is_soil) return 0;
  const WettingView wetting = wetting_;
  const DiffusionView view = view_;
  CellView<const double> heads = unknowns_.field().end;
  const double relief = mesh_.grid().axes[wetting.up].length();
  const auto square = [=] SEPTA_HD(Cell cell) {
    if (!wetting.geometry.is_unmasked(cell)) return Sum{};
    const double height = wetting.height(cell);
    const double capacity =
        wetting.stored_below(cell, heads[cell] - wetting.bottom(cell), height).derivative[0];
    double sum = 2e-16 * std::fabs(heads[cell]) * rate * capacity * wetting.geometry.volume(cell);
    for (int axis = 0; axis < wetting.up && wetting.relative[cell] <= WettingView::trace; ++axis)
      sum += WettingView::trace * view.half_conductance(cell, side_of(axis, false)) * relief;
    return Sum{{sum * sum}};
  };
  return std::sqrt(global_total(B{}, "noise", mesh_.domain(), seldom(square)).sum());
}

template <class B>
double Wetting<B>::trace_flows() const {
  const DiffusionView view = view_;
  CellView<const double> heads = unknowns_.field().end;
  double squares = 0;
  for (int axis = 0; axis < 3 && !wetting_.is_soil; ++axis) {
    if (saturated_[axis].empty()) continue;
    FaceView<const double> saturated = saturated_[axis].data();
    const auto square = [=] SEPTA_HD(Cell face) {
      const bool is_dry = view.conductance[axis][face] < 10 * WettingView::trace * saturated[face];
      const double flow = is_dry ? view.two_point_flow(heads, face, axis) : 0;
      return Sum{{flow * flow}};
    };
    squares += global_total(B{}, "trace_flows", mesh_.domain(), seldom(square)).sum();
  }
  return std::sqrt(squares);
}

template <class B>
bool Wetting<B>::overflows(const double* residual) const {
  const WettingView wetting = wetting_;
  const auto gather = [=] SEPTA_HD(Cell cell) {
    const bool has_room = wetting.geometry.is_unmasked(cell) && wetting.relative[cell] < 1 - 1e-6;
    return Totals<3>{{has_room ? 1.0 : 0.0, residual[cell], std::fabs(residual[cell])}};
  };
  const auto sums = global_total(B{}, "overflow", mesh_.domain(), seldom(gather));
  return sums.sum(0) == 0 && sums.sum(1) > 0.9 * sums.sum(2);
}

template <class B>
void Wetting<B>::note_overshoot(CellView<const double> heads, CellView<const double> corrections) {
  is_watching_ = false;
  const WettingView wetting = wetting_;
  CellView<double> may_wet = rewetting_.data();
  const auto note = [=] SEPTA_HD(Cell cell) {
    if (may_wet[cell] == 0 && wetting.is_dry(cell, heads[cell] + corrections[cell]))
      may_wet[cell] = -1;
  };
  for_each_cell(B{}, "note_overshoot", mesh_.domain(), seldom(note));
}

template <class B>
void Wetting<B>::lend_storage(bool is_lent) {
  if (!is_lent) {
    wetting_ = own_storage_;
    no_yield_ = {};
    return;
  }
  own_storage_ = wetting_;
  wetting_.elastic = nullptr;
  wetting_.uniform_elastic = 0.2 / mesh_.grid().axes[wetting_.up].length();
  CellView<double> yield = no_yield_.ensure(mesh_.domain().size);
  wetting_.specific_yield = yield;
  for_each_cell(B{}, "no_yield", mesh_.domain(), [=] SEPTA_HD(Cell cell) { yield[cell] = -1; });
}

/// Only through the trace that dry cells conduct can a head fall so far, or in a soil through a
/// face that a wetter cell keeps open.
template <class B>
void Wetting<B>::require_water() const {
  const WettingView wetting = wetting_;
  CellView<const double> heads = unknowns_.field().end;
  const double reach = (wetting.is_soil ? 1e9 : 1e3) * mesh_.grid().axes[wetting.up].length();
  const auto depth = [=] SEPTA_HD(Cell cell) {
    return wetting.unconfined[cell] != 0 ? wetting.bottom(cell) - heads[cell] : 0;
  };
  const auto deepest = [=] SEPTA_HD(Cell cell) { return Maximum{{depth(cell)}}; };
  if (!(global_total(B{}, "deepest_head", mesh_.domain(), deepest).max() > reach)) return;
  throw NumericalError(
      "more water is drawn near " +
      format_point(mesh_.grid().centre(cell_of_largest(B{}, mesh_.domain(), depth)),
                   mesh_.dimensions()) +
      " than the ground can yield, and it runs dry there. Lower the rate" +
      (wetting.is_soil ? ", or make evaporation the flux of a seepage face, which cuts it back"
                       : ""));
}

template <class B>
void Wetting<B>::require_no_rewetting(CellView<const double> before, CellView<const double> after,
                                      bool stores) const {
  if (rewetting_.empty()) return;
  const WettingView wetting = wetting_;
  CellView<const double> may_wet = rewetting_.data();
  CellView<const double> held = view_.held;
  const auto find = [=] SEPTA_HD(Cell cell) {
    // A cell that goes on draining will soon be as dry as MODFLOW has it.
    const bool drains = stores && after[cell] <= before[cell];
    const bool wets = wetting.geometry.is_unmasked(cell) && may_wet[cell] <= 0 && !drains &&
                      (held == nullptr || held[cell] == 0) &&
                      (may_wet[cell] < 0 || wetting.is_dry(cell, before[cell])) &&
                      !wetting.is_dry(cell, after[cell]);
    return Maximum{{wets ? cell_number(wetting.geometry.domain, cell) : -1}};
  };
  const double found = global_total(B{}, "rewetted_cell", mesh_.domain(), seldom(find)).max();
  if (found < 0) return;
  throw NumericalError("the cell at " + place_of(mesh_, found) +
                       " is dry before the step or in its first iteration, and wets again, which "
                       "MODFLOW without NEWTON allows only by REWET and WETDRY. To go on, with "
                       "another answer than MODFLOW's, remove flow.water_table.rewets");
}

template <class B>
void Wetting<B>::require_wet(const std::string& name, const ConnectionList& list,
                             const Range& connections, const double* flows) const {
  const WettingView wetting = wetting_;
  CellView<const double> heads = unknowns_.field().end;
  const auto find = [=] SEPTA_HD(Cell n) {
    const Cell cell = wetting.geometry.domain.cell(list.location[n].cell);
    const bool acts = flows[n] != 0 && wetting.is_dry(cell, heads[cell]);
    return Maximum{{acts ? cell_number(wetting.geometry.domain, cell) : -1}};
  };
  const double found =
      global_total(B{}, "dry_connection", mesh_.domain(), connections, seldom(find)).max();
  if (!(found >= 0)) return;
  throw NumericalError(name + " acts in the dry cell at " + place_of(mesh_, found) +
                       ", where MODFLOW without NEWTON switches it off. To go on, with another "
                       "answer than MODFLOW's, remove flow.water_table.needs_water");
}

template <class B>
bool Wetting<B>::overdraws(CellView<const double> start, CellView<const double> later,
                           double factor) const {
  const WettingView wetting = wetting_;
  const auto shortfall = [=] SEPTA_HD(Cell cell) {
    const Geometry& geometry = wetting.geometry;
    if (!geometry.is_unmasked(cell) || wetting.unconfined[cell] == 0 ||
        wetting.specific_yield[cell] < 0)
      return Maximum{};
    const double height = wetting.height(cell);
    const auto water = [&](double depth) {
      return wetting.stored_below(cell, depth, height).value;
    };
    const double before = water(start[cell] - wetting.bottom(cell));
    const double loss = before - water(later[cell] - wetting.bottom(cell));
    const Cell below = geometry.neighbour(cell, side_of(wetting.up, false));
    const bool is_fed = !wetting.is_perched && geometry.is_active(below);
    const double reserve = is_fed ? water(wetting.relative[below] * wetting.height(below)) : 0;
    return Maximum{{factor * loss - before - reserve}};
  };
  return global_total(B{}, "overdraft", wetting.geometry.domain, seldom(shortfall)).max() > 0;
}

template class Wetting<CompiledBackend>;

}  // namespace septa
