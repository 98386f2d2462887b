#include "solver/physics/stokes/stiff_bodies.hpp"

#include "grid/cell_numbers.hpp"
#include "solver/finite_volume/diffusion/connectivity.hpp"
#include "solver/physics/stokes/level_transfers.hpp"

namespace septa {
namespace {

struct LargestLabel {
  Support support;
  const int* labels;
  const float* relaxation;

  SEPTA_HD double operator()(Cell coarse) const {
    int largest = 0;
    support.for_each(coarse, [&](Cell fine, double) { largest = std::max(largest, labels[fine]); });
    return relaxation[coarse] > 0 ? largest : 0;
  }
};

/// The links of a node of component a, as a part of a chain.
SEPTA_HD inline unsigned chain_links(const ViscousView& view, Cell node, int a, double least) {
  const auto is_stiff = [&](int side) {
    return view.stresses.side_viscosity(node, a, axis_of(side), is_high(side)) > least;
  };
  if (view.relaxation[a][node] == 0 || !(is_stiff(side_of(a, false)) || is_stiff(side_of(a, true))))
    return 0;
  unsigned bits = active_bit | (is_stiff(side_of(a, false)) ? 1U << a : 0);
  for (int side = 0; side < 2 * view.stresses.geometry.domain.dimensions; ++side)
    if (axis_of(side) != a && is_stiff(side)) bits |= anchored_bit;
  return bits;
}

template <class B>
std::vector<std::uint8_t> links_on_host(const Buffer<B, std::uint8_t>& links, int field,
                                        const Layout& layout) {
  std::vector<std::uint8_t> own(layout.size);
  B::download(own.data(), links.data() + field * layout.size, own.size());
  return own;
}

}  // namespace

template <class B>
StiffBodies<B>::StiffBodies(ViscousLevels<B>& levels)
    : levels_(levels),
      links_((levels[0].domain().dimensions + 1) * levels[0].domain().size),
      chains_(levels[0]) {
  // On fewer cells, all bodies are one.
  constexpr int fewest_cells = 8;
  for (const ViscousLevel<B>& level : levels)
    if (bodies_.empty() || std::ranges::max(level.domain().global_cells) >= fewest_cells)
      bodies_.emplace_back(level);
}

template <class B>
void StiffBodies<B>::update(double least_viscosity, double* scratch) {
  const Subdomain domain = levels_[0].domain();
  const ViscousView view = levels_[0].view();
  std::uint8_t* links = links_.data();
  const auto mark = [=] SEPTA_HD(Cell cell) {
    Sum changed;
    const auto store = [&](int field, unsigned bits) {
      changed.sum() += links[field * domain.size + cell] != bits ? 1 : 0;
      links[field * domain.size + cell] = static_cast<std::uint8_t>(bits);
    };
    unsigned bits = view.stresses.normal[0][cell] > least_viscosity ? active_bit : 0;
    for (int a = 0; a < domain.dimensions; ++a) {
      if (bits != 0 && view.relaxation[a][cell] > 0) bits |= 1U << a;
      store(a + 1, chain_links(view, cell, a, least_viscosity));
    }
    store(0, bits);
    return changed;
  };
  // Obstacles that move can free a coarse node without changing a link.
  if (global_total(B{}, "stiff_cells", domain, seldom(mark)).sum() > 0 || view.drag[0] != nullptr) {
    find_bodies(scratch);
    find_chains();
  }
  chains_.find_compliances(scratch);
  for (std::size_t level = 0; level < bodies_.size(); ++level)
    bodies_[level].find_compliances(level == 0 ? scratch : levels_[level].work.data());
}

template <class B>
void StiffBodies<B>::find_bodies(double* scratch) {
  const ViscousLevel<B>& finest = levels_[0];
  const Geometry geometry = finest.geometry;
  const Subdomain& domain = finest.domain();
  Regions<B> cells(domain, find_unanchored_regions(domain, links_on_host(links_, 0, domain)), 3);
  const int count = cells.count();

  // Each body turns about the centre of its first cell.
  const Buffer<B> numbers(
      cells.to_host(cells.total("first_cells", [=] SEPTA_HD(Cell cell, const CellRun&) {
        return Maximum{{-cell_number(geometry.domain, cell)}};
      })));
  const double* firsts = numbers.data();
  const double* centres = cells.total("pivots", [=] SEPTA_HD(Cell cell, const CellRun& run) {
    const bool is_first = cell_number(geometry.domain, cell) == -firsts[run.region];
    return is_first ? Totals<3>{geometry.centre(cell)} : Totals<3>{};
  });
  B::copy(pivots_.ensure(count), centres, count * sizeof(Point));

  B::fill_bytes(scratch, 0, domain.size * sizeof(double));
  cells.for_each("label_cells",
                 [=] SEPTA_HD(Cell cell, const CellRun& run) { scratch[cell] = run.region + 1; });
  fill_halo(B{}, domain, scratch);
  for (int a = 0; a < domain.dimensions; ++a) {
    int* labels = bodies_[0].labels(a);
    const float* relaxation = finest.relaxation[a];
    const Index step = domain.step(a);
    for_each_cell(B{}, "label_nodes", finest.nodes, [=] SEPTA_HD(Cell node) {
      const double label = std::fmax(scratch[node], scratch[node - step]);
      labels[node] = relaxation[node] > 0 ? static_cast<int>(label) : 0;
    });
    fill_halo(B{}, domain, labels);
    for (std::size_t level = 1; level < bodies_.size(); ++level) {
      const ViscousLevel<B>& fine = levels_[level - 1];
      ViscousLevel<B>& coarse = levels_[level];
      coarsen("coarse_labels", fine, coarse, bodies_[level].labels(a),
              LargestLabel{{fine, coarse, &AxisTransfer::from_faces, 1U << a},
                           bodies_[level - 1].labels(a),
                           coarse.relaxation[a]});
    }
  }
  for (RigidModes<B>& bodies : bodies_) bodies.list_nodes(count, pivots_.data());
}

template <class B>
void StiffBodies<B>::find_chains() {
  const Subdomain& domain = levels_[0].domain();
  int count = 0;
  for (int a = 0; a < domain.dimensions; ++a) {
    const Regions<B> chains(domain,
                            find_unanchored_regions(domain, links_on_host(links_, a + 1, domain)));
    int* labels = chains_.labels(a);
    B::fill_bytes(labels, 0, domain.size * sizeof(int));
    chains.for_each("label_chains", [=] SEPTA_HD(Cell node, const CellRun& run) {
      labels[node] = count + run.region + 1;
    });
    fill_halo(B{}, domain, labels);
    count += chains.count();
  }
  chains_.list_nodes(count, nullptr);
}

template <class B>
void StiffBodies<B>::measure(int level, const double* residual) {
  if (level == 0) chains_.measure(residual);
  if (level < std::ssize(bodies_)) bodies_[level].measure(residual);
}

template <class B>
void StiffBodies<B>::move(int level, double share, double* velocity) const {
  if (level == 0) chains_.move(share, velocity);
  if (level < std::ssize(bodies_)) bodies_[level].move(share, velocity);
}

template class StiffBodies<CompiledBackend>;

}  // namespace septa
