#include "solver/physics/navier_stokes/projection.hpp"

#include "kernels/global_sum.hpp"
#include "kernels/in_rows.hpp"
#include "kernels/overlap.hpp"
#include "kernels/stopwatch.hpp"
#include "solver/finite_volume/staggered/outlets.hpp"
#include "solver/linear/history.hpp"
#include "solver/physics/navier_stokes/wall_projection.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {
namespace {

template <int Dimensions, class Real, class B>
void store_convergence(Form<Dimensions, Real> /*form*/, B backend, const AnyGeometry& metric,
                       const AnyVelocityFields& velocity, const Placed& result) {
  const auto geometry = metric.as<Real>();
  const auto u = velocity.as<Real>();
  const auto compute = [=] SEPTA_HD(Cell cell) {
    return convergence<Dimensions>(geometry, u, cell);
  };
  with_upper_faces<B>(geometry.domain, velocity, [&](const Range& cells) {
    compute_and_store<Real>(backend, "divergence", cells, compute,
                            StoreValue<Real>{result.layout, result.values.as<Real>()});
  });
}

/// ‖b − Ax‖/‖b‖ for the potential, before its gradient is removed from u.
template <class B>
double poisson_residual(B backend, const Geometry& geometry, AnyVelocityFields u,
                        Potential<> potential) {
  const auto sums =
      global_total(backend, "pressure_residual", geometry.domain, [=] SEPTA_HD(Cell cell) {
        const Subdomain& domain = geometry.domain;
        const double own = potential.values[potential.layout.cell(cell.ijk())];
        const double rhs = domain.dimensions == 2 ? convergence<2>(geometry, u, cell)
                                                  : convergence<3>(geometry, u, cell);
        double rest = rhs;
        for (int a = 0; a < domain.dimensions; ++a)
          for (int high = 0; high < 2; ++high)
            rest += (potential.beside(cell, a, 2 * high - 1) - own) *
                    geometry.axis(a).inverse_spacing[cell.along(a) + high] /
                    geometry.width(cell, a);
        const double volume = geometry.volume(cell);
        double terms = 0;
        for (int a = 0; a < domain.dimensions; ++a)
          terms += std::fabs(u[a][cell]) / geometry.width(cell, a);
        return Totals<3>{{volume * rest * rest, volume * rhs * rhs, volume * terms * terms}};
      });
  // A divergence that is only the rounding of the velocity is no system to be solved.
  return sums.sum(1) > (u.is_single() ? 1e-6 : 1e-14) * sums.sum(2)
             ? std::sqrt(sums.sum(0) / sums.sum(1))
             : 0;
}

enum class Update { none, plain, rotational };

template <int Dimensions, class Real, Update Kind, class B>
void subtract_gradient(B backend, const AnyGeometry& metric, const Box& cells, const Placed& values,
                       const AnyVelocityFields& velocity, const PressureUpdate& update) {
  const auto geometry = metric.as<Real>();
  const Potential<const Real*> potential(geometry.domain, values.layout, values.values.as<Real>());
  const auto u = velocity.as<Real>();
  const CellView<Real> pressure = update.pressure.as<Real>();
  const Real scale = update.scale;
  const std::array<Real, 3> viscous = rounded<Real>(update.viscous);
  const auto compute = [=] SEPTA_HD(Cell cell) {
    const Real own = potential.values[potential.layout.cell(cell.i, cell.j, cell.k)];
    Real change = own;
    std::array<Real, Dimensions + 1> corrected{};  // the last is the pressure
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      const auto& line = geometry.axis(a);
      const int position = cell.along(a);
      const Real below = (own - potential.beside(cell, a, -1)) * line.inverse_spacing[position];
      corrected[a] = u[a][cell] - below;
      if (Kind != Update::rotational) continue;
      const Real above = (potential.beside(cell, a, 1) - own) * line.inverse_spacing[position + 1];
      change -= viscous[a] * (above - below) * line.inverse_width[position];
    }
    if (Kind != Update::none) corrected[Dimensions] = pressure[cell] + scale * change;
    return corrected;
  };
  const auto store = [=] SEPTA_HD(Cell cell, const std::array<Real, Dimensions + 1>& corrected) {
    if (Kind != Update::none) pressure[cell] = corrected[Dimensions];
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) u[a][cell] = corrected[a];
  };
  compute_and_store<Real>(backend, "correct_velocity", geometry.domain.over(cells), compute, store);
}

template <class B, int Dimensions, class Real>
auto gradient_kernel(Form<Dimensions, Real> /*form*/, const PressureUpdate& update) {
  auto kernel = subtract_gradient<Dimensions, Real, Update::rotational, B>;
  if (update.viscous == Point{}) kernel = subtract_gradient<Dimensions, Real, Update::plain, B>;
  if (update.pressure == nullptr) kernel = subtract_gradient<Dimensions, Real, Update::none, B>;
  return kernel;
}

/// `layout` is that of the potential's `values`.
template <class B>
void correct(B backend, const AnyGeometry& geometry, const Subdomain& layout, AnyField values,
             const AnyVelocityFields& u, const PressureUpdate& update) {
  const auto kernel = with_form(layout.dimensions, u.is_single(),
                                [&](auto form) { return gradient_kernel<B>(form, update); });
  overlap_halos<B>(layout, layout.is_split() ? field_set({values}) : FieldSet{}, nullptr,
                   [&](const Range& cells, double* /*sum*/) {
                     kernel(backend, geometry, cells.box, {layout, values}, u, update);
                   });
}

/// Sums the squares of the inflows, and of what passes the cells.
template <class B>
Totals<2> store_inflow(B backend, const Geometry& geometry, AnyVelocityFields u,
                       CellView<const int> band, CellView<double> inflow) {
  const auto store = [=] SEPTA_HD(Cell cell) {
    const double per_volume = geometry.domain.dimensions == 2 ? convergence<2>(geometry, u, cell)
                                                              : convergence<3>(geometry, u, cell);
    const double own = inflow[cell] = per_volume * geometry.volume(cell);
    const double passing = u[0][cell] * geometry.flat_area(cell, 0);
    const double counts = band == nullptr || band[cell] == 0 ? 1 : 0;
    return Totals<2>{{counts * own * own, passing * passing}};
  };
  Totals<2> sums;
  with_upper_faces<B>(geometry.domain, u, [&](const Range& cells) {
    sums.include(total(backend, "net_inflow", cells, store));
  });
  return sums;
}

/// As store_convergence(), and sums the squares of what enters the cells outside the band, and of
/// what passes them.
template <int Dimensions, class Real, class B>
Totals<2> store_and_measure(Form<Dimensions, Real> /*form*/, B backend, const AnyGeometry& metric,
                            const AnyVelocityFields& velocity, CellView<const int> band,
                            const Placed& result) {
  const auto geometry = metric.as<Real>();
  const auto u = velocity.as<Real>();
  const Range layout = result.layout;
  Real* values = result.values.as<Real>();
  const auto store = [=] SEPTA_HD(Cell cell) {
    const Real own = convergence<Dimensions>(geometry, u, cell);
    values[layout.cell(cell.i, cell.j, cell.k)] = own;
    const double volume = band[cell] == 0 ? geometry.width(cell, 0) * geometry.width(cell, 1) *
                                                geometry.width(cell, 2)
                                          : 0;
    Real passing = 0;
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a)
      passing += std::fabs(u[a][cell]) * geometry.axis(a).inverse_width[cell.along(a)];
    return Totals<2>{{volume * own * volume * own, volume * passing * volume * passing}};
  };
  Totals<2> sums;
  with_upper_faces<B>(geometry.domain, velocity, [&](const Range& cells) {
    sums.include(total(backend, "divergence", cells, store));
  });
  return sums;
}

/// Of the whole grid. One that moves is rounded, so that it serves for many steps.
template <class B>
Box box_around(const Subdomain& domain, const Obstacles<B>& obstacles) {
  const Box own = obstacles.window().box;
  Extent extent;
  if (!own.empty()) {
    extent.include(extent_of(domain.global(own.begin)));
    extent.include(extent_of(domain.global({own.end[0] - 1, own.end[1] - 1, own.end[2] - 1})));
  }
  domain.communicator->combine(extent.values, Extent::sums);
  Box box = hull(box_of(extent), std::isfinite(extent.max()) ? Box{} : Box{{}, {1, 1, 1}});
  const int grain = obstacles.move() ? 8 : 1;
  for (int a = 0; a < 3; ++a)
    box = box.with(a, box.begin[a] / grain * grain, (box.end[a] + grain - 1) / grain * grain);
  return widened(box, 0, {{}, domain.global_cells});
}

}  // namespace

template <class B>
Projection<B>::Projection(const Mesh<B>& mesh, const AnyGeometry& geometry, const Problem& problem,
                          const VelocityBoundaries<B>& boundaries, const Obstacles<B>& obstacles)
    : mesh_(mesh),
      geometry_(geometry),
      is_single_(problem.is_single),
      boundaries_(boundaries),
      obstacles_(obstacles),
      origin_(problem.flow.origin),
      settings_(problem.solver) {
  const Stopwatch stopwatch(record_.setup_seconds);
  geometry_.wide = geometry.wide.uncut();
  equation_.conductivity = TensorValue(1);
  equation_.capacity = 0;
  if (boundaries.outlets_fix_pressure()) equation_.boundaries = zero_on_outlets(problem.flow);
  const bool may_be_direct = (settings_.method == Method::automatic ||
                              (settings_.method == Method::direct && !obstacles.exist())) &&
                             settings_.preconditioner == Preconditioning::automatic &&
                             settings_.format != MatrixFormat::csr &&
                             !boundaries.outlets_fix_pressure();
  if (may_be_direct) axes_ = find_uniform_medium(mesh.grid(), true, equation_, 1).value().axes;
  if (may_be_direct && (!obstacles.exist() || suits_capacitance(problem))) {
    // No matrix is stored: the divergence that is left is the residual.
    direct_.emplace(mesh.domain(), axes_, is_single_);
    record_.method = name_of(obstacles.exist() ? Method::cg : Method::direct);
    if (obstacles.exist()) record_.preconditioner = "capacitance";
    follow_obstacles();
    return;
  }
  laplacian_.emplace(mesh, equation_);
  follow_obstacles();
  potential_ = mesh.new_field();
  if (is_single_) rounded_potential_ = {mesh.domain().size, true};
  try {
    system_.emplace(*laplacian_, settings_, false);
  } catch (const UnsuitableSolver& error) {
    refuse(problem.solver_origin, error.what());
  }
}

/// Multigrid wins where solids spread over the grid, or where every rank would repeat a large
/// solve. But it would have to be set up again at every step for solids that move.
template <class B>
bool Projection<B>::suits_capacitance(const Problem& problem) const {
  if (freezes(problem) || !problem.active.is_constant()) return false;
  const int ranks = mesh_.ranks().size();
  const Box box = box_around(mesh_.domain(), obstacles_);
  const auto all = static_cast<double>(mesh_.grid().cell_count());
  if (ranks == 1) return obstacles_.move() || static_cast<double>(box.size()) <= all / 2;
  double cells = 1;
  for (const ShortAxis& line : shorten_around(axes_, box, ladder_accuracy()))
    cells *= line.axis.cells();
  return cells * ranks <= all / 2;
}

template <class B>
void Projection<B>::follow_obstacles() {
  if (!obstacles_.exist() ||
      std::exchange(revision_, obstacles_.revision()) == obstacles_.revision())
    return;
  const WallView walls = obstacles_.view();
  if (laplacian_)
    return laplacian_->set_conductances([&](int axis, FaceView<double> conductance) {
      boundaries_.store_conductances(axis, conductance);
    });
  const Box box =
      capacitance_ && !obstacles_.move() ? box_ : box_around(mesh_.domain(), obstacles_);
  if (std::exchange(box_, box) != box) {
    capacitance_.reset();
    capacitance_.emplace(mesh_.domain(), shorten_around(axes_, box, ladder_accuracy()));
  }
  const Range& places = capacitance_->places();
  const std::array<double*, 3> losses = capacitance_->clear_losses();
  store_losses(B{}, obstacles_.window(), walls,
               {{{places, losses[0]}, {places, losses[1]}, {places, losses[2]}}});
  capacitance_->assemble();
}

template <class B>
std::string Projection<B>::plan() const {
  if (system_) return system_->plan();
  if (capacitance_)
    return "the capacitance method, as the solids are compact: cg on " +
           std::to_string(capacitance_->cells()) + " cells between two direct solves (" +
           direct_->description() + ")";
  return "a direct solve, as the operator is separable (" + direct_->description() + ")";
}

template <class B>
SolveRecord Projection<B>::record() const {
  return system_ ? system_->record() : record_;
}

template <class B>
void Projection<B>::archive(const ArchiveGroup& state) {
  if (system_) return system_->archive(state);
  state.keep("solves", solves_);
  state.keep("seconds_each", seconds_each_);
}

template <class B>
double Projection<B>::store_rhs(const AnyVelocityFields& u, const WallView& walls) {
  Totals<2> sums = store_inflow(B{}, geometry_.wide, u, walls.band, system_->rhs());
  if (obstacles_.exist())
    sums.include(store_near_walls(B{}, obstacles_.window(), walls, u, false, {},
                                  {mesh_.domain(), system_->rhs()}));
  mesh_.ranks().sum(sums.values);
  return sums.sum(0) > 0 ? rounding() * std::sqrt(sums.sum(1) / sums.sum(0)) : 0;
}

template <class B>
void Projection<B>::require_way_out(const AnyVelocityFields& u) {
  if (!system_ || system_->regions().count() == 0 || obstacles_.move()) return;
  store_rhs(u, obstacles_.view());
  const std::vector<Budget> budgets = system_->regions().budgets(system_->rhs());
  double gross = 0;
  for (const Budget& region : budgets) gross += region.gross;
  for (std::size_t region = 0; region < budgets.size(); ++region)
    if (std::abs(budgets[region].net) > (is_single_ ? 1e-5 : 1e-9) * gross)
      refuse(origin_, "cannot be balanced: masked cells cut off the region around " +
                          system_->regions().place(region) + ", and a net " +
                          to_text(budgets[region].net) +
                          " flows into it. Give it an outlet, or close its inlet.");
}

template <class B>
void Projection<B>::project(const AnyVelocityFields& u, const WallView& walls,
                            const PressureUpdate& update) {
  follow_obstacles();
  if (capacitance_) return project_by_capacitance(u, walls, update);
  if (direct_) return project_directly(u, update);
  const double noise = store_rhs(u, walls);
  if (noise >= 1) return;
  naming("p", [&] { system_->solve(0, potential_.data(), std::fmax(settings_.tolerance, noise)); });
  const AnyField potential = is_single_ ? rounded_potential_.view() : potential_.data();
  if (is_single_) convert(B{}, mesh_.domain(), potential_.data(), potential);
  correct(B{}, geometry_, mesh_.domain(), potential, u, update);
  if (obstacles_.exist())
    correct_near_walls(B{}, obstacles_.window(), walls, {mesh_.domain(), mesh_.domain(), potential},
                       u, update);
  if (boundaries_.outlets_fix_pressure()) boundaries_.correct_outlets(potential_.data(), u);
}

/// The divergence that is left beside the walls is the residual. Should the ladders leave too much,
/// another pass removes it.
template <class B>
void Projection<B>::project_by_capacitance(const AnyVelocityFields& u, const WallView& walls,
                                           const PressureUpdate& update) {
  constexpr int most_passes = 3;
  const Stopwatch stopwatch(record_.solve_seconds);
  const Subdomain& domain = mesh_.domain();
  const Range window = obstacles_.window();
  const Placed whole{direct_->layout(), direct_->values()};
  double rhs_norm = 0;
  double target = 0;
  int iterations = 0;
  for (int pass = 1;; ++pass) {
    Totals<2> sums = with_form(domain.dimensions, is_single_, [&](auto form) {
      return store_and_measure(form, B{}, geometry_, u, walls.band, whole);
    });
    sums.include(store_near_walls(B{}, window, walls, u, true, {}, whole));
    domain.communicator->sum(sums.values);
    if (pass == 1) {
      rhs_norm = std::sqrt(sums.sum(0));
      target = std::max(settings_.tolerance * rhs_norm, rounding() * std::sqrt(sums.sum(1)));
    }
    if (!(rhs_norm > 0) || !std::isfinite(rhs_norm)) return;
    direct_->solve();
    const Placed small{capacitance_->places(), capacitance_->clear_values()};
    copy_cells(B{}, window, whole, small);
    const double depth = mesh_.uniform_thickness();
    iterations += capacitance_->solve(0.5 * target / depth, settings_.max_iterations - iterations,
                                      is_single_);
    with_form(domain.dimensions, is_single_,
              [&](auto form) { store_convergence(form, B{}, geometry_, u, whole); });
    store_near_walls(B{}, window, walls, u, true, small, whole);
    direct_->solve();
    correct(B{}, geometry_, direct_->layout(), whole.values, u, update);
    correct_near_walls(B{}, window, walls, {domain, whole.layout, whole.values}, u, update);

    with_upper_faces<B>(domain, u, [](const Range& /*cells*/) {});
    sums = store_near_walls(B{}, window, walls, u, true, {}, {});
    domain.communicator->sum(sums.values);
    const double left = std::sqrt(sums.sum(0));
    if (left > target && pass < most_passes && iterations < settings_.max_iterations) continue;
    const bool is_rounding = left < (is_single_ ? 1e-5 : 1e-12) * std::sqrt(sums.sum(1));
    if (left > 10 * target && !is_rounding)
      throw NumericalError(
          "p: cg with the capacitance method did not converge: residual " +
          to_text(left / rhs_norm) + " after " + std::to_string(iterations) +
          " iterations. Some fluid may be shut in; try solver.preconditioner: multigrid");
    if (left <= settings_.tolerance * rhs_norm || !is_rounding)
      record_.residual = std::max(record_.residual, left / rhs_norm);
    if (iterations <= record_.iterations) return;
    record_.iterations = iterations;
    record_.history = {{0, 1}};
    extend_history(record_.history, capacitance_->history(), rhs_norm / depth,
                   {iterations, left / rhs_norm});
    return;
  }
}

/// One solve in a hundred is checked and timed, as either means waiting for the device.
template <class B>
void Projection<B>::project_directly(const AnyVelocityFields& u, const PressureUpdate& update) {
  constexpr int sample_every = 100;
  const Placed whole{direct_->layout(), direct_->values()};
  const bool sampled = solves_++ % sample_every == 2;  // by the third, all is loaded
  if (sampled) B::synchronize();
  double seconds = 0;
  {
    const Stopwatch stopwatch(seconds);
    with_form(mesh_.dimensions(), is_single_,
              [&](auto form) { store_convergence(form, B{}, geometry_, u, whole); });
    direct_->solve();
    if (sampled) B::synchronize();
  }
  if (sampled) seconds_each_ = seconds;
  record_.solve_seconds += seconds_each_;
  if (sampled) {
    fill_halo(B{}, direct_->layout(), direct_->values());
    const Potential<> potential(mesh_.domain(), whole.layout, whole.values);
    record_.residual =
        std::max(record_.residual, poisson_residual(B{}, geometry_.wide, u, potential));
  }
  correct(B{}, geometry_, direct_->layout(), direct_->values(), u, update);
}

template class Projection<CompiledBackend>;

}  // namespace septa
