#include "grid/sampler.hpp"

#include "grid/cell_window.hpp"
#include "grid/quadrature.hpp"
#include "grid/resident_data.hpp"
#include "grid/surface.hpp"
#include "kernels/global_sum.hpp"

namespace septa {
namespace {

/// Where each entry of an array lies: in a cell, on a face, or at a location from a list.
struct Places {
  Geometry geometry;
  int face_axis = -1;
  const Location* list = nullptr;
  const double* wanted = nullptr;
  int side = -1;
  double inset = 0;  ///< from that side, as a share of the way to the centre
  CalmTiles calm{};
  bool prefers_own = true;

  SEPTA_HD bool is_skipped(Cell entry) const { return wanted != nullptr && wanted[entry] == 0; }
  SEPTA_HD bool is_masked(Cell entry) const {
    if (list != nullptr || geometry.mask == nullptr) return false;
    if (face_axis < 0) return geometry.mask[entry] == 0;
    const auto masked = [&](Cell cell) {
      return geometry.domain.is_cell(cell.ijk()) && geometry.mask[cell] == 0;
    };
    return masked(entry) || masked(geometry.domain.shifted(entry, face_axis, -1));
  }
  SEPTA_HD Location location(Cell entry) const {
    if (list != nullptr) return list[entry];
    Location found{geometry.centre(entry), entry.ijk(), all_axes(geometry.domain.dimensions)};
    if (face_axis < 0 && side < 0) return found;
    const int axis = side < 0 ? face_axis : axis_of(side);
    const double face = geometry.axis(axis).face[entry.along(axis) + (is_high(side) ? 1 : 0)];
    found.position[axis] = face + inset * (found.position[axis] - face);
    found.spans &= side < 0 ? ~(1U << axis) : 0;
    return found;
  }
  SEPTA_HD bool is_hidden(Cell entry) const {
    return list == nullptr &&
           (geometry.is_hidden(entry) ||
            (face_axis >= 0 && geometry.is_hidden(entry - geometry.domain.step(face_axis))));
  }
  SEPTA_HD Location of_donor(Cell entry) const {
    return {geometry.sample_point(entry), geometry.donor(entry).ijk(),
            all_axes(geometry.domain.dimensions)};
  }
  SEPTA_HD Site<double> site(const Location& where, double time) const {
    Site<double> site(where.position, time, geometry.domain.cell(where.cell));
    if (face_axis < 0) return site;
    const double* widths = geometry.axis(face_axis).width + where.cell[face_axis];
    site.across = face_axis;
    site.share_below = widths[0] / (widths[-1] + widths[0]);
    return site;
  }
};

SEPTA_HD inline bool obeys(Rule rule, double value) {
  if (!std::isfinite(value) || rule == Rule::unchecked) return rule == Rule::unchecked;
  return rule == Rule::any || value > 0 || (rule == Rule::not_negative && value == 0);
}

/// Returns the place in memory of the first value that breaks the rule, or -1.
template <bool AsMean, class B>
Index evaluate(B backend, const Range& range, const Places& places, const FormulaView& formula,
               Rule rule, unsigned spans, int open_pieces, double time, double* values) {
  const auto sample = [=] SEPTA_HD(Cell entry) {
    if (places.is_skipped(entry)) return Maximum{};
    if (places.is_masked(entry)) {
      values[entry] = 0;
      return Maximum{};
    }
    const bool is_hidden = places.is_hidden(entry);
    const Location where =
        is_hidden && !places.prefers_own ? places.of_donor(entry) : places.location(entry);
    const Site<double> site = places.site(where, time);
    double value =
        AsMean && !places.calm.hold(entry)
            ? mean_over_cell(formula, places.geometry, site, spans & where.spans, open_pieces)
            : formula(site);
    if (AsMean && !obeys(rule, value)) value = formula(site);
    if (is_hidden && !obeys(rule, value))
      value = places.face_axis >= 0 ? 0 : formula(places.site(places.of_donor(entry), time));
    values[entry] = value;
    return obeys(rule, value) ? Maximum{} : Maximum{{-static_cast<double>(entry.at)}};
  };
  const Maximum first_bad = total(backend, "sample", range, seldom(sample));
  return std::isfinite(first_bad.max()) ? static_cast<Index>(-first_bad.max()) : -1;
}

bool reads_only_arrays(const FieldValue& value) {
  return std::ranges::all_of(value.code, [](const Instruction& step) {
    return step.op == Op::constant || step.op == Op::cell_data ||
           (operand_count(step.op) > 0 && step.op != Op::noise);
  });
}

/// Such a formula needs no place, which takes longer to find than the rest. For whole cells with
/// data of their own. False if some value breaks the rule.
template <class B>
bool evaluate_arrays(B backend, const Geometry& geometry, const FormulaView& formula, Rule rule,
                     CellView<double> values) {
  CellView<const double> mask = geometry.mask;
  const auto sample = [=] SEPTA_HD(Cell cell) {
    values[cell] = 0;
    if (mask != nullptr && mask[cell] == 0) return Sum{};
    const auto load = [&](Instruction step) {
      const CellDataView& source = formula.data[step.slot];
      const auto within = [&](int axis, int position) {
        const int last = source.box.end[axis] - 1;
        return formula.first[axis] + position < last ? formula.first[axis] + position : last;
      };
      return source.values[source.box.packed_index(
          {within(0, cell.i), within(1, cell.j), within(2, cell.k)})];
    };
    const double value = values[cell] =
        run_formula<double>(formula.code, formula.length, formula.series, 0, load);
    return Sum{{obeys(rule, value) ? 0.0 : 1.0}};
  };
  return total(backend, "sample_arrays", geometry.domain, sample).sum() == 0;
}

/// A value that is the same everywhere needs no interpreter, and no wait for its check.
template <class B>
void fill(B backend, const Range& range, const Places& places, double value, double* values) {
  for_each_cell(backend, "fill", range, [=] SEPTA_HD(Cell entry) {
    if (!places.is_skipped(entry)) values[entry] = places.is_masked(entry) ? 0 : value;
  });
}

/// False if some product is not finite.
template <class B>
bool store_multiple(B backend, const Range& range, double factor, CellView<const double> profile,
                    double* values) {
  return total(backend, "scale_profile", range, [=] SEPTA_HD(Cell cell) {
           values[cell] = factor * profile[cell];
           return Totals<1>{{0 * values[cell]}};
         }).sum() == 0;
}

/// True if the values at the centres differ from these means, but by under 10% of the largest, and
/// deliver the same integral within 0.9%.
template <class B>
bool centres_will_do(B backend, const Geometry& geometry, const FormulaView& formula,
                     CellView<const double> means) {
  const auto compare = [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_shown(cell)) return Totals<2, 2>{};
    const double miss = formula(Site<double>(geometry.centre(cell), 0, cell)) - means[cell];
    const double size = std::fabs(means[cell]);
    const double volume = geometry.volume(cell);
    return Totals<2, 2>{{volume * miss, volume * size, std::fabs(miss), size}};
  };
  const auto found = global_total(backend, "compare_centres", geometry.domain, seldom(compare));
  return found.max(0) > 0 && found.max(0) < 0.1 * found.max(1) &&
         std::abs(found.sum(0)) < 0.009 * found.sum(1);
}

template <class B>
Location locate(B backend, const Range& range, const Places& places, Index wanted) {
  Buffer<B, Location> result(1);
  Location* found = result.data();
  const auto find = [=] SEPTA_HD(Cell entry) {
    if (entry.at != wanted) return;
    *found = places.location(entry);
    if (const int up = places.geometry.layers.axis; up >= 0)
      found->position[up] = places.geometry.position(places.geometry.domain.cell(found->cell), up);
  };
  for_each_cell(backend, "locate", range, seldom(find));
  return result.read(0);
}

template <class B, class T>
const T* upload(Buffer<B, T>& buffer, const std::vector<T>& values) {
  B::upload(buffer.ensure(std::ssize(values)), values.data(), values.size() * sizeof(T));
  return buffer.data();
}

}  // namespace

template <class B>
Sampler<B>::Sampler(const Geometry& geometry, FieldValue value, Rule rule,
                    const Variables* variables, Taken taken)
    : geometry_(&geometry),
      variables_(variables),
      value_(std::move(value)),
      rule_(rule),
      prefers_own_(taken == Taken::as_state || value_.follows_scalars()),
      varies_in_time_(value_.varies_in_time()),
      code_(value_.code),
      code_at_time_(varies_in_time_ ? code_.size() : 0) {
  for (int axis = 0; axis < geometry.domain.dimensions; ++axis)
    if (taken == Taken::as_mean && value_.uses_coordinate(axis)) spans_ |= 1U << axis;
  for (int axis = 0; axis < 3; ++axis)
    if (geometry.domain.global_cells[axis] < fewest_fine_cells) coarse_axes_ |= 1U << axis;
  if (spans_ != 0 && varies_in_time_ && rule == Rule::any && !value_.follows_scalars())
    factors_ = factors_of(value_);
  const auto keep = [&](const std::vector<double>& table) {
    return tables_.emplace_back(table).data();
  };
  std::vector<SeriesView> series;
  for (const Series& table : value_.series)
    series.push_back({keep(table.times), keep(table.values), table.view().count, table.stepwise});
  std::vector<CellDataView> data;
  const Subdomain& domain = geometry.domain;
  for (const auto& source : value_.data) {
    if (const auto* resident = dynamic_cast<const ResidentData*>(source.get())) {
      data.push_back({resident->values(), {{}, resident->shape()}, false, false});
      continue;
    }
    const Box box = cells_to_read(domain, source->shape());
    Int3 period = source->shape();
    bool on_faces = false;
    for (int axis = 0; axis < 3; ++axis) {
      if (period[axis] <= domain.global_cells[axis]) continue;
      on_faces = true;
      if (domain.periodic[axis]) --period[axis];  // the last face is the first
    }
    data.push_back({keep(read_around(*source, box, period)), box, on_faces});
  }
  std::vector<SurfaceView> surfaces;
  for (const auto& surface : value_.surfaces) {
    SurfaceView& view = surfaces.emplace_back(surface->view());
    if constexpr (!std::is_same_v<B, Cpu>) {
      view.vertices = surface_vertices_.emplace_back(surface->vertices()).data();
      view.triangles = surface_triangles_.emplace_back(surface->triangles()).data();
      view.nodes = surface_nodes_.emplace_back(surface->nodes()).data();
    }
  }
  surfaces_ = Buffer<B, SurfaceView>(surfaces);
  series_ = Buffer<B, SeriesView>(series);
  data_ = Buffer<B, CellDataView>(data);
  whole_ = FormulaView{.code = code_.data(),
                       .length = static_cast<int>(code_.size()),
                       .series = series_.data(),
                       .data = data_.data(),
                       .surfaces = surfaces_.data(),
                       .filling = geometry.filling,
                       .cutting = geometry.cutting,
                       .first = domain.first,
                       .global_cells = domain.global_cells,
                       .wraps = {{domain.wraps(0), domain.wraps(1), domain.wraps(2)}},
                       .layers = geometry.layers};
}

template <class B>
FormulaView Sampler<B>::view(double time, const std::vector<Variable>& more) const {
  FormulaView formula = whole_;
  if (varies_in_time_) {
    const std::vector<Instruction> code = code_at_time(value_, time);
    formula.code = upload(code_at_time_, code);
    formula.length = static_cast<int>(code.size());
  }
  if (value_.follows_scalars()) {
    std::vector<Variable> named = variables_->list();
    named.insert(named.end(), more.begin(), more.end());
    formula.variables = upload(named_, named);
  }
  return formula;
}

template <class B>
template <class Where>
void Sampler<B>::sample(const Range& range, Where places, double time, double* values) const {
  if (!value_.varies_in_space()) {
    const double uniform = value_.at({}, time);
    if (obeys(rule_, uniform)) return fill(B{}, range, places, uniform, values);
  }
  const Index bad =
      (spans_ != 0 ? evaluate<true, B> : evaluate<false, B>)(B{}, range, places, view(time), rule_,
                                                             spans_, open_pieces(), time, values);
  if (bad < 0) return;
  double found = 0;
  B::download(&found, values + bad, sizeof found);
  const Location where = locate(B{}, range, places, bad);
  const Subdomain& domain = geometry_->domain;
  reject_value(value_, rule_, found, format_point(where.position, domain.dimensions),
               domain.global(where.cell), time);
}

template <class B>
void Sampler<B>::at_cells(double time, double* field) const {
  const Subdomain& domain = geometry_->domain;
  if (factors_ && profile_.empty())
    Sampler(*geometry_, factors_->space, Rule::unchecked, nullptr, Taken::as_mean)
        .at_cells(0, profile_.ensure(domain.size));
  // The whole formula has the last word on a value that is not finite.
  if (factors_ && store_multiple(B{}, domain, factors_->time.at({}, time), profile_.data(), field))
    return;
  if (!value_.data.empty() && reads_only_arrays(value_) && geometry_->cutting == nullptr &&
      geometry_->layers.lender == nullptr && evaluate_arrays(B{}, *geometry_, whole_, rule_, field))
    return;
  Places places{.geometry = *geometry_, .prefers_own = prefers_own_};
  if (spans_ != 0 && (spans_ & coarse_axes_) == 0) places.calm = calm_tiles(time, time, 2);
  sample(domain, places, time, field);
  // A mixture of means and centre values would blur the order of convergence.
  if (spans_ != 0 && !varies_in_time_ && !value_.follows_scalars() && !value_.has_switch() &&
      centres_will_do(B{}, *geometry_, whole_, field))
    evaluate<false>(B{}, domain, places, whole_, rule_, 0, 0, time, field);
}

template <class B>
void Sampler<B>::at_faces(int axis, double time, double* field) const {
  sample(geometry_->domain.faces(axis), Places{*geometry_, axis}, time, field);
}

template <class B>
void Sampler<B>::at_sides(int side, double* field) const {
  const double inset = value_.has_switch() ? 1e-7 : 0;
  sample(geometry_->domain, Places{*geometry_, -1, nullptr, nullptr, side, inset}, 0, field);
}

template <class B>
void Sampler<B>::at_locations(const Location* locations, int count, double time, double* values,
                              const double* wanted) const {
  sample(Range::flat(count), Places{*geometry_, -1, locations, wanted}, time, values);
}

template <class B>
Variation Sampler<B>::variation(const Location* locations, int count, double from,
                                double to) const {
  Places places{*geometry_, -1, locations};
  if (count < 0) places.calm = calm_tiles(from, to, 0);
  const FormulaView formula = whole_;
  const auto vary = [=] SEPTA_HD(Cell entry) {
    if (places.is_masked(entry) || places.calm.hold(entry)) return Totals<0, 3>{};
    Site<double> site = places.site(places.location(entry), from);
    Site<Interval> during = site.as<Interval>();
    during.time = {from, to, 1};
    const Interval bounds = formula(during);
    double unseen = 0;
    if (bounds.switches != 0) {
      const double at_start = formula(site);
      site.time = to;
      unseen = bounds.width() - 2 * std::fabs(formula(site) - at_start);
    }
    return Totals<0, 3>{{bounds.roughness, unseen, bounds.largest_size()}};
  };
  const Subdomain& domain = geometry_->domain;
  const auto found = global_total(B{}, "variation", domain,
                                  count < 0 ? Range(domain) : Range::flat(count), seldom(vary));
  return {std::fmax(found.max(0), 0.0), found.max(1) > 0.01 * std::fmax(found.max(2), 0.0)};
}

template <class B>
CalmTiles Sampler<B>::calm_tiles(double from, double to, double roughness) const {
  if (value_.uses(Op::cell_data) || value_.uses(Op::solid) || value_.uses(Op::noise) ||
      value_.follows_scalars() || geometry_->layers.axis >= 0)
    return {};
  const Geometry geometry = *geometry_;
  constexpr int edge = CalmTiles::edge;
  Box tiles;
  for (int a = 0; a < 3; ++a) tiles.end[a] = (geometry.domain.cells(a) + edge - 1) / edge;
  double* flags = tile_flags_.ensure(tiles.size());
  const FormulaView formula = whole_;
  const auto bound = [=] SEPTA_HD(Cell tile) {
    Site<Interval> site({}, from, tile);
    site.time = {from, to, 8};
    for (int a = 0; a < geometry.domain.dimensions; ++a) {
      const AxisGeometry& line = geometry.axis(a);
      const int first = edge * tile.along(a);
      const int cells = geometry.domain.cells(a);
      const int last = (first + edge < cells ? first + edge : cells) - 1;
      site.position[a] = {line.centre[first] - 2.5 * line.width[first],
                          line.centre[last] + 2.5 * line.width[last], 1U << a};
    }
    const Interval bounds = formula(site);
    flags[tile] = bounds.switches == 0 && bounds.roughness <= roughness ? 1 : 0;
  };
  for_each_cell(B{}, "calm_tiles", Range::packed(tiles), seldom(bound));
  return {geometry.domain.box, Range::packed(tiles), flags};
}

template class Sampler<CompiledBackend>;

}  // namespace septa
