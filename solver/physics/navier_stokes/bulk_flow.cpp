#include "solver/physics/navier_stokes/bulk_flow.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

/// A node's velocity times its control volume.
struct Momenta {
  std::array<const double*, 3> extents;
  AnyValues component;

  Momenta(const Geometry& geometry, int a, AnyValues values)
      : extents{geometry.axes[0].width, geometry.axes[1].width, geometry.axes[2].width},
        component(values) {
    extents[a] = geometry.axes[a].spacing;
  }
  SEPTA_HD Sum operator()(Cell node) const {
    return {{component[node] * (extents[0][node.i] * extents[1][node.j] * extents[2][node.k])}};
  }
};

/// The same, of the open part.
struct OpenMomenta {
  Momenta whole;
  WallView walls;
  int a;

  SEPTA_HD Sum operator()(Cell node) const {
    return {{walls.node(node, a).open * whole(node).sum()}};
  }
};

template <class B>
void add_multiple(B backend, const Subdomain& domain, const double* amount, double scale,
                  AnyValues shape, AnyField field) {
  for_each_cell(backend, "hold_bulk_velocity", domain, [=] SEPTA_HD(Cell cell) {
    field.add(cell, scale * *amount * (shape == nullptr ? 1 : shape[cell]));
  });
}

}  // namespace

template <class B>
BulkFlow<B>::BulkFlow(const Mesh<B>& mesh, const Flow& flow, const Obstacles<B>& obstacles)
    : mesh_(mesh), flow_(flow), obstacles_(obstacles) {}

template <class B>
Point BulkFlow<B>::read_force() const {
  Point force{};
  B::download(force.data(), state_.data(), sizeof force);
  return force;
}

template <class B>
void BulkFlow<B>::prepare(Projection<B>& projection, double fluid_volume) {
  volume_ = fluid_volume;
  if (std::exchange(revision_, obstacles_.revision()) == obstacles_.revision()) return;
  WallView walls = obstacles_.view();
  walls.motion = nullptr;
  for (int a = 0; a < 3; ++a) {
    if (!flow_.bulk_velocity[a] || !obstacles_.exist()) continue;
    Response& response = responses_[a];
    if (!response.velocity) {
      response.velocity.emplace(mesh_.domain(), projection.is_single());
      response.potential = {mesh_.domain().size, projection.is_single()};
    }
    response.velocity->zero();
    const AnyVelocityFields u = response.velocity->fields();
    const AnyField pushed = u[a];
    const auto push = [=] SEPTA_HD(Cell node) { pushed.set(node, walls.response(node, a)); };
    for_each_cell(B{}, "uniform_push", mesh_.domain(), seldom(push));
    response.potential.words.zero();
    projection.project(u, walls, {response.potential.view(), 1});
    response.mean = global_total(B{}, "bulk_velocity", mesh_.domain(),
                                 OpenMomenta{{mesh_.geometry(), a, pushed}, walls, a})
                        .sum() /
                    volume_;
    if (!(response.mean > 1e-6))
      refuse(flow_.origin, std::string("holds a bulk_velocity along ") + axis_names[a] +
                               ", but masked cells block that way. Open it, or use a force.");
  }
}

template <class B>
void BulkFlow<B>::hold(const AnyVelocityFields& u, const PressureUpdate& update) {
  const Subdomain& domain = mesh_.domain();
  double* state = state_.data();
  for (int a = 0; a < 3; ++a) {
    if (!flow_.bulk_velocity[a]) continue;
    Response& response = responses_[a];
    const double target = *flow_.bulk_velocity[a];
    const double volume = volume_;
    const double mean = response.mean;
    const double scale = update.pressure != nullptr ? update.scale : 0;
    const auto correct = [=] SEPTA_HD(const Sum& momentum) {
      state[3] = (target - momentum.sum() / volume) / mean;
      state[a] += scale * state[3];
    };
    const Momenta momenta(mesh_.geometry(), a, u[a]);
    if (!response.velocity) {
      global_reduce(B{}, "bulk_velocity", domain, momenta, correct);
      add_multiple(B{}, domain, state + 3, 1, {}, u[a]);
      continue;
    }
    global_reduce(B{}, "bulk_velocity", domain, OpenMomenta{momenta, obstacles_.view(), a},
                  correct);
    for (int b = 0; b < domain.dimensions; ++b)
      add_multiple(B{}, domain, state + 3, 1, response.velocity->view()[b], u[b]);
    if (update.pressure != nullptr)
      add_multiple(B{}, domain, state + 3, scale, response.potential.view(), update.pressure);
  }
}

template <class B>
void BulkFlow<B>::archive(const ArchiveGroup& state) {
  const Point forces = read_force();
  for (int a = 0; a < 3; ++a) {
    if (!flow_.bulk_velocity[a]) continue;
    double force = forces[a];
    state.keep(axis_names[a], force);
    state_.write(a, force);
  }
}

template class BulkFlow<CompiledBackend>;

}  // namespace septa
