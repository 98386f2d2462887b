#include "solver/physics/stokes/rigid_modes.hpp"

#include "solver/physics/stokes/level_transfers.hpp"

namespace septa {
namespace {

/// Three translations, then three rotations.
constexpr int rigid_modes = 6;
using RigidTotals = Totals<rigid_modes>;

struct RigidMotions {
  Geometry geometry;
  const Point* pivots;

  /// Each mode's velocity at a node, times a factor.
  SEPTA_HD RigidTotals operator()(Cell node, const CellRun& run, double factor = 1) const {
    Point arm = difference(geometry.face_centre(node, run.field),
                           pivots == nullptr ? Point{} : pivots[run.region]);
    SEPTA_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      if (const double period = geometry.axes[axis].length; geometry.domain.periodic[axis])
        arm[axis] -= period * std::rint(arm[axis] / period);
    const Point push{run.field == 0 ? factor : 0, run.field == 1 ? factor : 0,
                     run.field == 2 ? factor : 0};
    const Point turn = cross(arm, push);
    return {{push[0], push[1], push[2], turn[0], turn[1], turn[2]}};
  }
};

/// A velocity that is zero outside one body.
struct WithinBody {
  const double* values;
  const int* labels;
  Index field_size;
  int label;

  struct Component {
    const WithinBody& whole;
    Index start;
    SEPTA_HD double operator[](Index node) const {
      return whole.labels[start + node] == whole.label ? whole.values[start + node] : 0;
    }
  };
  SEPTA_HD Component operator[](int a) const { return {*this, a * field_size}; }
};

/// Gauss-Jordan elimination in place. A mode that the others nearly span, or whose stiffness is
/// only the rounding of its `size`, gets zeros.
SEPTA_HD inline void invert_semidefinite(double* matrix, const double* size) {
  const auto entry = [=](int row, int column) -> double& {
    return matrix[row * rigid_modes + column];
  };
  for (int k = 0; k < rigid_modes; ++k) {
    const double inverse = entry(k, k) > 1e-14 * size[k] ? 1 / entry(k, k) : 0;
    entry(k, k) = 1;
    for (int column = 0; column < rigid_modes; ++column) entry(k, column) *= inverse;
    for (int row = 0; row < rigid_modes; ++row) {
      if (row == k) continue;
      const double factor = entry(row, k);
      entry(row, k) = 0;
      for (int column = 0; column < rigid_modes; ++column)
        entry(row, column) -= factor * entry(k, column);
    }
  }
}

}  // namespace

template <class B>
RigidModes<B>::RigidModes(const ViscousLevel<B>& level)
    : level_(level), labels_(padded_size(level.domain(), level.domain().dimensions)) {}

template <class B>
void RigidModes<B>::list_nodes(int count, const Point* pivots) {
  pivots_ = pivots;
  const Subdomain& domain = level_.domain();
  const Box nodes = level_.nodes.box;
  const std::vector<int> labels = count > 0 ? labels_.to_host() : std::vector<int>{};
  RegionList list{{}, count};
  for (int a = 0; count > 0 && a < domain.dimensions; ++a)
    for_each_position(nodes.layer(0, 0), [&](Int3 start) {
      const int* row = &labels[a * domain.size + domain.cell(start)];
      for (int i = 0; i < nodes.end[0]; ++i) {
        if (row[i] == 0) continue;
        if (i == 0 || row[i] != row[i - 1] || list.runs.back().length == CellRun::longest)
          list.runs.push_back({{i, start[1], start[2]}, 0, row[i] - 1, a});
        ++list.runs.back().length;
      }
    });
  nodes_ = {domain, std::move(list), rigid_modes};
}

template <class B>
void RigidModes<B>::find_compliances(double* scratch) {
  const int count = nodes_.count();
  if (count == 0) return;
  const ViscousView view = level_.view();
  const RigidMotions motions{level_.geometry, pivots_};
  const Index size = level_.domain().size;
  const bool is_plane = level_.domain().dimensions == 2;
  const int* labels = labels_.data();
  double* matrices = compliances_.ensure(Index{count} * rigid_modes * rigid_modes);
  compliances_.zero();
  for (int mode = 0; mode < rigid_modes; ++mode) {
    if (is_plane && mode >= 2 && mode < 5) continue;
    nodes_.for_each("rigid_mode", [=] SEPTA_HD(Cell node, const CellRun& run) {
      scratch[run.field * size + node] = motions(node, run).sum(mode);
    });
    fill_velocity_halos(level_, scratch);
    const double* columns =
        nodes_.total("rigid_stiffness", [=] SEPTA_HD(Cell node, const CellRun& run) {
          const WithinBody u{scratch, labels, size, run.region + 1};
          return motions(
              node, run,
              -(is_plane ? view.force<2>(u, node, run.field) : view.force<3>(u, node, run.field)));
        });
    for_each_cell(
        B{}, "store_stiffness", Range::packed({{}, {rigid_modes, count, 1}}),
        [=] SEPTA_HD(Cell entry) { matrices[entry * rigid_modes + mode] = columns[entry]; });
  }
  const double* sizes = nodes_.total("rigid_sizes", [=] SEPTA_HD(Cell node, const CellRun& run) {
    RigidTotals squares = motions(node, run);
    for (double& value : squares.values) value *= value / view.relaxation[run.field][node];
    return squares;
  });
  const auto invert = [=] SEPTA_HD(Cell body) {
    invert_semidefinite(matrices + body * rigid_modes * rigid_modes, sizes + body * rigid_modes);
  };
  for_each_cell(B{}, "invert_stiffness", Range::flat(count), seldom(invert));
}

template <class B>
void RigidModes<B>::measure(const double* residual) {
  const RigidMotions motions{level_.geometry, pivots_};
  const Index size = level_.domain().size;
  loads_ = nodes_.total("rigid_loads", [=] SEPTA_HD(Cell node, const CellRun& run) {
    return motions(node, run, residual[run.field * size + node]);
  });
}

template <class B>
void RigidModes<B>::move(double share, double* velocity) const {
  const RigidMotions motions{level_.geometry, pivots_};
  const Index size = level_.domain().size;
  const double* matrices = compliances_.data();
  const double* loads = loads_;
  nodes_.for_each("rigid_motion", [=] SEPTA_HD(Cell node, const CellRun& run) {
    const RigidTotals modes = motions(node, run);
    const Index first = Index{run.region} * rigid_modes;
    double sum = 0;
    SEPTA_UNROLL
    for (int row = 0; row < rigid_modes; ++row)
      for (int column = 0; modes.sum(row) != 0 && column < rigid_modes; ++column)
        sum +=
            modes.sum(row) * matrices[(first + row) * rigid_modes + column] * loads[first + column];
    velocity[run.field * size + node] += share * sum;
  });
}

template class RigidModes<CompiledBackend>;

}  // namespace septa
