#include "grid/mesh.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "grid/conductors.hpp"
#include "grid/cut_metric.hpp"
#include "grid/fins.hpp"
#include "grid/host_fill.hpp"
#include "grid/layers.hpp"
#include "grid/program.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/split.hpp"

namespace septa {
namespace {

/// The arrays of an AxisGeometry, one after another, each with this many entries past both ends.
enum Table { face, centre, width, spacing, inverse_width, inverse_spacing, tables };
constexpr int margin = 3;

int table_length(int cells) { return cells + 2 * margin; }

/// Continues an axis by wrapping if it is periodic, and by mirroring otherwise.
double extended_width(const GridAxis& axis, bool uniform, int position) {
  const int cells = axis.cells();
  if (uniform) return axis.length() / cells;  // free of the rounding of the faces
  if (axis.periodic) return axis.width((position % cells + cells) % cells);
  const int mirrored = position < 0 ? -1 - position : std::min(position, 2 * cells - 1 - position);
  return axis.width(std::clamp(mirrored, 0, cells - 1));
}

std::vector<double> tabulate(const GridAxis& axis, double width_scale) {
  const int cells = axis.cells();
  const bool uniform = axis.is_uniform();
  std::vector<double> values(static_cast<std::size_t>(tables) * table_length(cells));
  const auto entry = [&](Table table, int position) -> double& {
    return values[static_cast<std::size_t>(table) * table_length(cells) + margin + position];
  };
  for (int i = 0; i <= cells; ++i) entry(face, i) = axis.faces[i];
  for (int i = -1; i >= -margin; --i)
    entry(face, i) = entry(face, i + 1) - extended_width(axis, uniform, i);
  for (int i = cells + 1; i < cells + margin; ++i)
    entry(face, i) = entry(face, i - 1) + extended_width(axis, uniform, i - 1);
  for (int i = -margin; i < cells + margin; ++i) {
    const double own = extended_width(axis, uniform, i);
    entry(centre, i) = i >= 0 && i < cells ? axis.centre(i) : entry(face, i) + own / 2;
    entry(width, i) = own * width_scale;
    entry(spacing, i) = (own + extended_width(axis, uniform, i - 1)) / 2;
    entry(inverse_width, i) = 1 / entry(width, i);
    entry(inverse_spacing, i) = 1 / entry(spacing, i);
  }
  return values;
}

/// A row of cells on a side of the grid, and the numbers of its walls.
struct Strip {
  int side;
  Box cells;
  int first = 0;
  int count = 0;
};

std::vector<Strip> strips_of_sides(const Subdomain& domain) {
  std::vector<Strip> strips;
  for (int side = 0; side < 6; ++side) {
    const Box cells = domain.box.face(side);
    const int across = axis_of(side) == 2 ? 1 : 2;
    for (int n = 0; domain.is_boundary(side) && n < cells.end[across]; ++n)
      strips.push_back({side, cells.layer(across, n)});
  }
  return strips;
}

}  // namespace

template <class B>
Mesh<B>::Mesh(MeshShape shape, const Mesh* whole, std::vector<int> conductors)
    : shape_(std::move(shape)), whole_(whole), conductors_(std::move(conductors)) {
  const Grid& all = grid();
  const Split split = shape_.parts
                          ? Split{all.cells(), *shape_.parts}
                          : require_split(all.cells(), shape_.communicator->size(),
                                          all.layers || shape_.keeps_columns ? all.up() : -1);
  host_.domain = geometry_.domain = split.subdomain(
      *shape_.communicator, all.dimensions,
      {all.axes[0].periodic, all.axes[1].periodic, all.axes[2].periodic}, shape_.halo_width);
  lay_out_axes();
  if (all.layers) lay_out_layers();
  if (!shape_.active.is_constant() || shape_.active.is_zero() || !solids().empty() ||
      shape_.may_freeze)
    cut_cells();
  if (shape_.thickness.varies_in_space()) sample_thickness();
  if (!solids().empty()) weigh_cells();
  list_boundary_faces();
}

template <class B>
Mesh<B>::~Mesh() = default;

/// A conductor takes its room from the solids after it.
template <class B>
const Mesh<B>& Mesh<B>::with_conductors(const std::vector<int>& numbers) const {
  if (whole_ != nullptr) return whole_->with_conductors(numbers);
  if (numbers.empty()) return *this;
  const auto known = std::ranges::find(with_conductors_, numbers, &Mesh::conductors_);
  if (known != with_conductors_.end()) return *known;
  MeshShape shape = shape_;
  shape.parts = domain().parts;
  for (const int conductor : numbers)
    for (std::size_t later = conductor + 1; later < solids().size(); ++later) {
      FieldValue& inside = shape.solids[later].inside;
      if (std::ranges::count(numbers, later) > 0) continue;
      inside =
          combine(Op::logical_and, {inside, combine(Op::equal, {solids()[conductor].inside, 0})});
    }
  return with_conductors_.emplace_back(std::move(shape), this, numbers);
}

/// Simpson's rule gives a cell's mean, which is exact for a cylinder or a sphere.
template <class B>
void Mesh<B>::sample_thickness() {
  const Index size = domain().size;
  const int sides = 2 * dimensions();
  const Sampler<B> at_centres(geometry_, shape_.thickness, Rule::positive, nullptr,
                              Taken::as_state);
  const Sampler<B> at_sides(geometry_, shape_.thickness, Rule::not_negative);
  double* fields = thickness_.ensure((sides + 2) * size);
  at_centres.at_cells(0, fields + (sides + 1) * size);
  for (int side = 0; side < sides; ++side) at_sides.at_sides(side, fields + (side + 1) * size);
  for (int n = 1; n < sides + 2; ++n) fill_halo(B{}, domain(), fields + n * size);
  std::vector<double> values = thickness_.to_host();
  for (Index cell = 0; cell < size; ++cell) {
    const double centre = values[cell] = values[(sides + 1) * size + cell];
    for (int side = 0; side < sides; ++side)
      values[cell] += (values[(side + 1) * size + cell] - centre) / 6;
  }
  B::upload(fields, values.data(), size * sizeof(double));
  geometry_.thickness = fields;
  geometry_.side_stride = size;
}

/// Columns are whole on each rank, so every lender is at hand.
template <class B>
void Mesh<B>::lay_out_layers() {
  const int up = grid().up();
  if (domain().is_split(up)) throw InputError("a grid with layers cannot be split across them");
  Buffer<Cpu> stretch(domain().size);
  Buffer<Cpu> elevation(domain().size);
  Buffer<Cpu, int> lenders(domain().size);
  std::atomic<bool> lends = false;
  share_positions(domain().with_halo(), [&](Int3 local) {
    Int3 cell = domain().global(local);
    for (int axis = 0; axis <= up; ++axis) {
      const int cells = domain().global_cells[axis];
      cell[axis] = domain().periodic[axis] ? (cell[axis] + 2 * cells) % cells
                                           : std::clamp(cell[axis], 0, cells - 1);
    }
    const Index at = domain().cell(local);
    stretch.data()[at] = grid().layers->height(cell) / host_.axes[up].width[local[up]];
    elevation.data()[at] = grid().centre(cell)[up];
    lenders.data()[at] = grid().layers->lender(cell);
    if (lenders.data()[at] != 0 && !lends) lends = true;
  });
  thickness_ = moved_to<B>(std::move(stretch));
  elevation_ = moved_to<B>(std::move(elevation));
  if (lends) lenders_ = moved_to<B>(std::move(lenders));
  geometry_.thickness = thickness_.data();
  geometry_.layers = {up, geometry_.axes[up].centre, elevation_.data(), thickness_.data(),
                      lenders_.data()};
}

template <class B>
void Mesh<B>::lay_out_axes() {
  const double depth = uniform_thickness();
  for (int axis = 0; axis < 3; ++axis) {
    axis_tables_[axis] = tabulate(grid().axes[axis], axis == 2 ? depth : 1);
    axis_buffers_[axis] = Buffer<B>(axis_tables_[axis]);
    const auto line = [&](const double* values) {
      const auto start = [&](Table table) {
        return values + Index{table} * table_length(grid().axes[axis].cells()) + margin +
               domain().first[axis];
      };
      return AxisGeometry{start(Table::face),
                          start(Table::centre),
                          start(width),
                          start(spacing),
                          start(inverse_width),
                          start(inverse_spacing),
                          grid().axes[axis].length()};
    };
    geometry_.axes[axis] = line(axis_buffers_[axis].data());
    host_.axes[axis] = line(axis_tables_[axis].data());
  }
}

template <class B>
Point Mesh<B>::centre(Int3 cell) const {
  return host_.centre(domain().cell(cell));
}

template <class B>
double Mesh<B>::face(int axis, int position) const {
  return host_.axes[axis].face[position];
}

/// Takes in `active` and the solids that fill whole cells. Returns the solids that have a shape.
template <class B>
std::vector<int> Mesh<B>::sample_blocks() {
  std::vector<int> blocks;
  const auto block = [&](const FieldValue& value, int filling) {
    Sampler<B>(geometry_, value).at_cells(0, mask_.data());
    fill_halo(B{}, domain(), mask_.data());
    const std::vector<double> samples = mask_.to_host();
    blocks.resize(samples.size());
    for (std::size_t n = 0; n < blocks.size(); ++n)
      if (blocks[n] == 0 && (samples[n] == 0) == (filling == inactive))
        blocks[n] = CutView::slot_of(filling);
  };
  if (!shape_.active.is_constant() || shape_.active.is_zero()) block(shape_.active, inactive);
  std::vector<int> shaped;
  for (int number = 0; number < std::ssize(solids()); ++number) {
    if (std::ranges::count(conductors_, number) > 0) continue;
    if (solids()[number].has_shape())
      shaped.push_back(number);
    else
      block(solids()[number].inside, number);
  }
  blocks_ = Buffer<B, int>(blocks);
  return shaped;
}

template <class B>
void Mesh<B>::cut_cells() {
  mask_ = new_field();
  const std::vector<int> shaped = sample_blocks();
  cuts_ = std::make_unique<CutCells<B>>(geometry_, grid(), solids(), shaped, blocks_.data());
  if (whole_ == nullptr) require_solids_to_count();
  mask_.zero();
  geometry_.mask = mask_.data();
  geometry_.filling = filling_.ensure(domain().size);
  if (!shaped.empty()) geometry_.cutting = cutting_.ensure(domain().size);
  const double active =
      CutMetric<B>::mark_cells(cuts_->view(), of_fluid().cuts_->view(), domain().box, mask_.data(),
                               filling_.data(), cutting_.data());
  if (!ranks().any(active > 0))
    refuse(shape_.active.is_constant() && !solids().empty() ? solids().front().inside.origin
                                                            : shape_.active.origin,
           "leaves no cell active. At least one must take part.");
  host_mask_ = mask_.to_host();
  host_filling_ = filling_.to_host();
  host_cutting_ = cutting_.to_host();
  for (std::size_t n = 0; moves() && n < host_mask_.size(); ++n) {
    if (host_filling_[n] >= 0 ? !solids()[host_filling_[n]].motion : host_mask_[n] == 0) continue;
    host_mask_[n] = 1;
    host_filling_[n] = no_solid;
    host_cutting_[n] = Cutting::none;
  }
  host_.mask = host_mask_.data();
  host_.filling = host_filling_.data();
  host_.cutting = host_cutting_.empty() ? nullptr : host_cutting_.data();
}

/// A solid that holds no centre counts only if it closes some face, as a sheet does.
template <class B>
void Mesh<B>::require_solids_to_count() {
  for (int number = 0; number < std::ssize(solids()); ++number) {
    const Solid& solid = solids()[number];
    if (solid.motion) continue;
    Sampler<B>(geometry_, solid.inside).at_cells(0, mask_.data());
    if (!ranks().any(CutMetric<B>::has_effect(cuts_->view(), number, mask_.data())))
      refuse(
          solid.inside.origin,
          "holds the centre of no cell, and closes no face. Check its place, or use finer cells.");
  }
}

template <class B>
void Mesh<B>::weigh_cells() {
  for (int number = 0; whole_ == nullptr && number < std::ssize(solids()); ++number)
    solid_volumes_.push_back(
        CutMetric<B>::volume_of(cuts_->view(), cuts_->window(), geometry_, number));
  if (!has_shapes() && conductors_.empty()) return;
  const bool has_thickness = !thickness_.empty();
  const int sides = shape_.has_wall_faces ? 2 * dimensions() : 0;
  geometry_.thickness = thickness_.ensure((1 + sides) * domain().size);
  geometry_.side_stride = sides > 0 ? domain().size : 0;
  CutMetric<B>::weigh(cuts_->view(), geometry_, domain().box, has_thickness, thickness_.data());
  if (!conductors_.empty()) {
    std::vector<double> weights = thickness_.to_host();
    const auto all = whole_->cuts_->on_host(whole_->host_);
    contacts_ = Buffer<B, Contact>(share_with_conductors(all->view, whole_->cuts_->window(), host_,
                                                         cuts_->on_host(host_)->view, solids(),
                                                         conductors_, weights));
    widenings_ =
        Buffer<B, Widening>(widen_fins(all->view, whole_->cuts_->window(), host_, solids()));
    B::upload(thickness_.data(), weights.data(), thickness_.bytes());
    for (int n = 0; n <= sides; ++n)
      fill_halo(B{}, domain(), thickness_.data() + n * domain().size);
  }
  if (has_shapes() && sides > 0)
    CutMetric<B>::lend_volume(geometry_, shape_.least_volume, thickness_.data());
}

template <class B>
bool Mesh<B>::moves() const {
  return cuts_ && cuts_->moves();
}

template <class B>
void Mesh<B>::move_to(double time) {
  const Box before = cuts_->window();
  cuts_->move_to(time);
  const CutView& cut = cuts_->view();
  const Box changed = widened(hull(before, cuts_->window()), 0, domain().box);
  CutMetric<B>::mark_cells(cut, cut, changed, mask_.data(), filling_.data(), cutting_.data());
  CutMetric<B>::weigh(cut, geometry_, changed, false, thickness_.data());
  for (int number = 0; number < std::ssize(solids()); ++number)
    solid_volumes_[number] =
        CutMetric<B>::volume_of(cut, cuts_->window(), geometry_.uncut(), number);
}

template <class B>
Buffer<B> Mesh<B>::shown_cells() const {
  Buffer<B> shown(mask_.size());
  if (!shown.empty()) CutMetric<B>::mark_shown(geometry_, shown.data());
  return shown;
}

template <class B>
void Mesh<B>::fill_hidden(CellView<double> field, CellView<const double> before) const {
  if (has_shapes()) CutMetric<B>::fill_hidden(geometry_, field, before);
}

template <class B>
std::vector<int> Mesh<B>::boundaries() const {
  std::vector<int> numbers;
  for (int side = 0; side < 2 * dimensions(); ++side)
    if (!domain().periodic[axis_of(side)]) numbers.push_back(side);
  for (int solid = 0; solid < static_cast<int>(solids().size()); ++solid)
    numbers.push_back(6 + solid);
  return numbers;
}

template <class B>
std::string Mesh<B>::boundary_name(int boundary) const {
  return boundary < 6 ? side_names[boundary] : solids()[boundary - 6].name;
}

template <class B>
void Mesh<B>::list_boundary_faces() {
  const bool has_walls = shape_.has_wall_faces && !solids().empty();
  const bool is_cut = has_shapes() && !moves();
  const auto cuts = has_walls || is_cut ? cuts_->on_host(host_) : nullptr;
  const std::vector<Wall> on_solids =
      has_walls
          ? walls_on_solids(cuts->view, cuts_->window(), shape_.thickness, shape_.least_distance)
          : std::vector<Wall>{};
  std::vector<Strip> strips = strips_of_sides(domain());
  const auto walls_of = [&](const Strip& strip) {
    return walls_on_side(host_, is_cut ? &cuts->view : nullptr, strip.side, strip.cells);
  };
  cpu::share(static_cast<int>(strips.size()),
             [&](int n) { strips[n].count = static_cast<int>(walls_of(strips[n]).size()); });
  for (std::size_t solid = 0; solid < solids().size(); ++solid)
    runs_.push_back({6 + static_cast<int>(solid), 0, 0, 0});

  int total = 0;
  const auto enlist = [&](int boundary, int side, int count) {
    if (groups_.empty() || groups_.back().boundary != boundary || groups_.back().side != side)
      groups_.push_back({boundary, side, total, 0});
    groups_.back().count += count;
    FaceGroup& run = runs_[std::max(boundary - 5, 0)];
    if (run.count == 0) run.first = total;
    run.count += count;
    return std::exchange(total, total + count);
  };
  for (Strip& strip : strips)
    if (strip.count > 0) strip.first = enlist(strip.side, strip.side, strip.count);
  const int on_sides = total;
  for (const Wall& wall : on_solids) enlist(wall.face.boundary, wall.face.side, 1);

  Buffer<Cpu, BoundaryFace> faces(total);
  Buffer<Cpu, Location> locations(total);
  Buffer<Cpu, Location> value_locations(has_walls ? total : 0);
  Buffer<Cpu, WallShape> walls(total);
  const auto store = [&](int number, const std::vector<Wall>& some) {
    for (auto [face, location, shape] : some) {
      if (geometry_.layers.axis == axis_of(face.side))
        shape.distance = shape.depth = shape.value_depth =
            grid().layers->height(domain().global(location.cell)) / 2;
      faces.data()[number] = face;
      locations.data()[number] = location;
      walls.data()[number] = shape;
      location.position = moved(location.position, shape.normal, shape.depth - shape.value_depth);
      if (has_walls) value_locations.data()[number] = location;
      ++number;
    }
  };
  cpu::share(static_cast<int>(strips.size()),
             [&](int n) { store(strips[n].first, walls_of(strips[n])); });
  store(on_sides, on_solids);
  faces_ = moved_to<B>(std::move(faces));
  locations_ = moved_to<B>(std::move(locations));
  value_locations_ = moved_to<B>(std::move(value_locations));
  walls_ = moved_to<B>(std::move(walls));
  if (whole_ == nullptr) return;

  std::map<std::pair<Index, int>, int> numbers;
  for (int n = 0; const BoundaryFace& face : whole_->faces_.to_host())
    numbers[{face.cell, 6 * face.boundary + face.side}] = n++;
  std::vector<int> counterparts;
  for (const BoundaryFace& face : faces_.to_host()) {
    const auto found = numbers.find({face.cell, 6 * face.boundary + face.side});
    counterparts.push_back(found == numbers.end() ? -1 : found->second);
  }
  faces_of_fluid_ = Buffer<B, int>(counterparts);
}

template <class B>
std::vector<PointInCell> Mesh<B>::find(const std::vector<Point>& points) const {
  struct Finding {
    std::size_t number;
    Int3 cell;  ///< in the whole grid
    Point offset;
  };
  std::vector<Finding> own;
  for (std::size_t n = 0; n < points.size(); ++n) {
    const Int3 home = domain().local(grid().locate(points[n]));
    if (!domain().box.contains(home) || (grid().layers && !grid().contains(points[n]))) continue;
    if (const PointInCell near = find_near(home, grid().nominal(points[n])); near.found)
      own.push_back({n, domain().global(near.cell.ijk()), near.offset});
  }
  std::vector<PointInCell> all(points.size());
  for (const Finding& finding : ranks().gather(own)) {
    const Int3 cell = domain().local(finding.cell);
    all[finding.number] = {domain().cell(cell), finding.offset, true, domain().box.contains(cell)};
  }
  return all;
}

template <class B>
int Mesh<B>::solid_at(Point point) const {
  const std::vector<Solid>& all = of_fluid().solids();
  const auto found = std::ranges::find_if(all, [&](const Solid& solid) {
    return !solid.motion && solid.inside.at(point, 0, grid().locate(point)) != 0;
  });
  return found == all.end() ? no_solid : static_cast<int>(found - all.begin());
}

/// A point belongs to the nearest cell that is shown and is of its own material, or that it
/// touches.
template <class B>
PointInCell Mesh<B>::find_near(Int3 home, Point point) const {
  const bool is_blocked =
      host_.filling != nullptr && host_.filling[domain().cell(home)] == inactive;
  PointInCell best;
  double least = HUGE_VAL;
  for_each_position(
      widened({home, {home[0] + 1, home[1] + 1, home[2] + 1}}, 1, domain().with_halo()),
      [&](Int3 cell) {
        if (!domain().is_within_grid(cell) || !is_shown(cell)) return;
        const Point offset = difference(point, centre(cell));
        bool touches = true;
        for (int axis = 0; axis < dimensions(); ++axis)
          touches =
              touches && std::abs(offset[axis]) <= 0.500000001 * host_.axes[axis].width[cell[axis]];
        const int material =
            host_.filling == nullptr ? no_solid : host_.filling[domain().cell(cell)];
        const bool is_alike = !is_blocked && solid_at(moved(point, offset, -1e-9)) == material;
        const double rank = is_alike ? (cell == home ? 0 : dot(offset, offset)) : 1e300;
        if (!(is_alike || touches) || rank >= least) return;
        least = rank;
        best = {domain().cell(cell), offset, true};
      });
  return best;
}

SEPTA_INSTANTIATE_CLASS(Mesh)

}  // namespace septa
