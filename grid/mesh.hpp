#pragma once

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "grid/solid.hpp"
#include "grid/vectors.hpp"
#include "grid/walls.hpp"

namespace septa {

template <class B>
class CutCells;

/// Consecutive faces with the same boundary and side. No cell has two faces in one group.
struct FaceGroup {
  int boundary = 0;
  int side = 0;
  int first = 0;
  int count = 0;

  Range range() const { return Range::flat(0).over({{first, 0, 0}, {first + count, 1, 1}}); }
};

/// A point as an offset from the centre of the active cell that holds it.
struct PointInCell {
  Cell cell;  ///< in this rank's positions, even if it is another's
  Point offset{};
  bool found = false;    ///< false in masked cells
  bool is_here = false;  ///< found, and on this rank
};

/// Everything about a grid's shape: its cells, masks and boundary faces.
struct MeshShape {
  Grid grid;
  FieldValue thickness = 1;
  FieldValue active = 1;
  std::vector<Solid> solids;
  int halo_width = 1;
  const Communicator* communicator = &Communicator::single_rank();
  std::optional<Int3> parts = std::nullopt;  ///< the ranks along each axis, if not left to choice
  /// False if nothing diffuses on it. Solids then weight only its volumes, and have no faces.
  bool has_wall_faces = true;
  bool may_freeze = false;     ///< it then has masks, even without solids
  bool keeps_columns = false;  ///< whole on one rank, as layers always do
  /// For explicit steps, as shares of a cell. A cut cell borrows volume from its donor, up to this
  /// share of its most open face; and a value is lifted this far from the wall.
  double least_volume = 1.0 / 64;
  double least_distance = 1e-3;
};

/// One rank's part of a grid, in the back end's memory.
template <class B>
class Mesh {
 public:
  /// With `conductors`, those solids of `whole` take part as materials of their own.
  explicit Mesh(MeshShape shape, const Mesh* whole = nullptr, std::vector<int> conductors = {});
  Mesh(const Mesh&) = delete;
  Mesh& operator=(const Mesh&) = delete;
  ~Mesh();

  /// The mesh of a field that lives in these solids too. It is made at the first call.
  const Mesh& with_conductors(const std::vector<int>& numbers) const;
  /// The one that the fluid has.
  const Mesh& of_fluid() const { return whole_ == nullptr ? *this : *whole_; }

  const MeshShape& shape() const { return shape_; }
  const Grid& grid() const { return shape_.grid; }
  const std::vector<Solid>& solids() const { return shape_.solids; }
  const Geometry& geometry() const { return geometry_; }
  const Subdomain& domain() const { return geometry_.domain; }
  const Communicator& ranks() const { return *domain().communicator; }
  int dimensions() const { return domain().dimensions; }
  /// True without masks and with one thickness throughout.
  bool is_plain() const { return geometry_.mask == nullptr && geometry_.thickness == nullptr; }
  /// 1 if it varies, and in 3-D.
  double uniform_thickness() const {
    return shape_.thickness.varies_in_space() ? 1 : shape_.thickness.at({}, 0);
  }
  /// Null if the thickness is uniform.
  const double* thickness_at_centres() const {
    if (!shape_.thickness.varies_in_space()) return nullptr;
    return thickness_.data() + thickness_.size() - domain().size;
  }
  Buffer<B> new_field() const { return Buffer<B>(domain().size); }

  /// The sides that take conditions, then the solids, by their numbers.
  std::vector<int> boundaries() const;
  std::string boundary_name(int boundary) const;
  const std::vector<FaceGroup>& face_groups() const { return groups_; }
  /// The faces in fewer, longer pieces: those of all sides as boundary 0, then each solid's. Unlike
  /// the groups, every rank has them all, even if empty.
  const std::vector<FaceGroup>& face_runs() const { return runs_; }
  int face_count() const { return static_cast<int>(faces_.size()); }
  /// These three have an entry for each boundary face.
  const BoundaryFace* faces() const { return faces_.data(); }
  const Location* face_locations() const { return locations_.data(); }
  const WallShape* walls() const { return walls_.data(); }
  /// Where a fixed value is taken; see WallShape.
  const Location* value_locations() const {
    return (value_locations_.empty() ? locations_ : value_locations_).data();
  }
  /// The same face's number in of_fluid(), or -1. Null if that is this mesh.
  const int* faces_of_fluid() const { return faces_of_fluid_.data(); }
  const Buffer<B, Contact>& contacts() const { return contacts_; }
  const Buffer<B, Widening>& widenings() const { return widenings_; }

  /// Null without masks.
  const CutCells<B>* cuts() const { return cuts_.get(); }
  bool has_shapes() const { return geometry_.cutting != nullptr; }
  bool moves() const;
  /// Only the cuts, masks and volumes follow. The lists of faces, and the host's knowledge, leave
  /// moving solids out.
  void move_to(double time);
  /// As the grid holds them.
  const std::vector<double>& solid_volumes() const { return solid_volumes_; }
  /// 1 in the cells that results show; empty if all are.
  Buffer<B> shown_cells() const;
  /// Gives each hidden cell its donor's value, plus their difference in `before` if that is given.
  void fill_hidden(CellView<double> field, CellView<const double> before = nullptr) const;

  /// On the host. The position may lie in the halo.
  bool is_shown(Int3 cell) const {
    return domain().is_cell(cell) && host_.is_shown(domain().cell(cell));
  }
  /// The nominal centre of a cell on the host; the position may lie in the halo.
  Point centre(Int3 cell) const;
  double face(int axis, int position) const;
  /// All ranks call it together.
  std::vector<PointInCell> find(const std::vector<Point>& points) const;

 private:
  PointInCell find_near(Int3 home, Point point) const;
  int solid_at(Point point) const;
  void lay_out_axes();
  std::vector<int> sample_blocks();
  void cut_cells();
  void require_solids_to_count();
  void sample_thickness();
  void lay_out_layers();
  void weigh_cells();
  void list_boundary_faces();

  MeshShape shape_;
  const Mesh* whole_;
  std::vector<int> conductors_;
  mutable std::list<Mesh> with_conductors_;
  Geometry geometry_;
  Geometry host_;  ///< the same on the host, without a thickness
  std::array<std::vector<double>, 3> axis_tables_;
  std::array<Buffer<B>, 3> axis_buffers_;
  Buffer<B> thickness_;
  Buffer<B> elevation_;
  Buffer<B, int> lenders_;
  Buffer<B> mask_;
  Buffer<B, int> filling_;
  Buffer<B, std::uint8_t> cutting_;
  Buffer<B, int> blocks_;
  std::unique_ptr<CutCells<B>> cuts_;
  std::vector<double> host_mask_;
  std::vector<int> host_filling_;
  std::vector<std::uint8_t> host_cutting_;
  std::vector<double> solid_volumes_;
  std::vector<FaceGroup> groups_;
  std::vector<FaceGroup> runs_{FaceGroup{}};
  Buffer<B, BoundaryFace> faces_;
  Buffer<B, Location> locations_;
  Buffer<B, Location> value_locations_;
  Buffer<B, WallShape> walls_;
  Buffer<B, int> faces_of_fluid_;
  Buffer<B, Contact> contacts_;
  Buffer<B, Widening> widenings_;
};

}  // namespace septa
