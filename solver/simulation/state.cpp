#include "solver/simulation/state.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"

namespace septa {

template <class B>
State<B>::State(const Mesh<B>& mesh, std::vector<FieldInfo> listed, std::vector<Field> fields)
    : mesh_(mesh), listed_(std::move(listed)), fields_(std::move(fields)), reader_(mesh) {
  for (Field& field : fields_)
    if (field.centred && !field.write)
      field.write = [centred = field.centred](const FieldSink& sink) {
        write_component(B{}, centred(), 0, sink);
      };
  fields_.push_back({.name = "velocity", .write = [this](FieldSink sink) {
                       for (; sink.first < mesh_.dimensions(); ++sink.first)
                         (*this)[velocity_names[sink.first]].write(sink);
                       for (; sink.first < 3; ++sink.first) write_component(B{}, {}, 0, sink);
                     }});
  fields_.push_back({.name = "thickness", .write = [&](const FieldSink& sink) {
                       write_component(B{}, {mesh.thickness_at_centres()}, 0, sink);
                     }});
  fields_.push_back({.name = "elevation", .write = [&](const FieldSink& sink) {
                       write_component(B{}, {mesh.geometry().layers.elevation}, 0, sink);
                     }});
  fields_.push_back(
      {.name = "mask", .write = [](const FieldSink& sink) { write_mask(B{}, sink); }});
  for (const FieldInfo& field : listed_)
    if (field.role == FieldInfo::Role::solution) solution_.push_back(&(*this)[field.name]);
}

template <class B>
const FieldInfo& State<B>::info(const std::string& name) const {
  const auto found = std::ranges::find(listed_, name, &FieldInfo::name);
  if (found == listed_.end()) throw InputError(fmt::format("there is no field {}", name));
  return *found;
}

template <class B>
const Field& State<B>::operator[](const std::string& name) const {
  return *std::ranges::find(fields_, info(name).name, &Field::name);
}

template <class B>
HostField State<B>::fetch(const std::string& name, const Box& box, bool hides) {
  const Field& field = (*this)[name];
  return reader_.fetch(mesh_of(field).geometry(), info(name), mesh_.domain().own_part(box),
                       [&](FieldSink sink) {
                         if (!hides) sink.cutting = nullptr;
                         field.write(sink);
                       });
}

template <class B>
HostField State<B>::fetch_faces(int axis) {
  return fetch_faces(axis, (*this)[velocity_names[axis]].centred().values);
}

template <class B>
HostField State<B>::fetch_faces(int axis, AnyValues values) {
  return reader_.fetch_faces(velocity_names[axis], axis, [&](const FieldSink& sink) {
    write_component(B{}, {values}, 0, sink);
  });
}

template <class B>
std::optional<HostField> State<B>::fetch_openings(int axis) {
  if (!mesh_.has_shapes()) return {};
  return reader_.fetch_faces(std::string("open_") + velocity_names[axis], axis,
                             [&](const FieldSink& sink) { write_openings(mesh_, axis, sink); });
}

template <class B>
FieldStatistics State<B>::statistics(const std::string& name) {
  if (info(name).components != 1) throw InputError(fmt::format("{} has several components", name));
  return reader_.statistics(mesh_of((*this)[name]).geometry(), (*this)[name].write);
}

template <class B>
void State<B>::store(const std::string& name, std::span<const double> values) {
  const Field& field = (*this)[name];
  if (!field.stored || !field.is_loaded)
    throw InputError(fmt::format("{} follows from other fields, and cannot be set", name));
  const Subdomain& domain = mesh_.domain();
  const int axis = field.face_axis;
  const Box whole = axis < 0 ? mesh_.grid().box()
                             : mesh_.grid().box().with(axis, 0, domain.global_cells[axis] + 1);
  if (std::ssize(values) != whole.size())
    throw InputError(
        fmt::format("{} has {} values, but was given {}", name, whole.size(), values.size()));
  std::vector<double> own(domain.size);
  bool is_finite = true;
  for_each_position(axis < 0 ? domain.box : domain.faces(axis).box, [&](Int3 cell) {
    const double value = values[whole.packed_index(domain.global(cell))];
    if (axis < 0 && !mesh_of(field).is_shown(cell)) return;
    own[domain.cell(cell)] = value;
    is_finite = is_finite && std::isfinite(value);
  });
  if (mesh_.ranks().any(!is_finite))
    throw InputError(fmt::format("{} was given NaN or infinity", name));
  Buffer<B> before(axis < 0 && mesh_.has_shapes() ? domain.size : 0);
  double* stored = field.stored();
  if (!before.empty()) before.copy_from(stored);
  B::upload(stored, own.data(), own.size() * sizeof(double));
  if (!before.empty()) {
    fill_halo(B{}, domain, before.data());
    mesh_of(field).fill_hidden(stored, before.data());
  }
  if (field.take_back) field.take_back();
}

template <class B>
void State<B>::store_velocity(std::span<const double> values) {
  const Grid& grid = mesh_.grid();
  std::vector<Index> ends{0};
  for (int axis = 0; axis < grid.dimensions; ++axis)
    ends.push_back(ends.back() + grid.box().with(axis, 0, grid.box().end[axis] + 1).size());
  if (std::ssize(values) != ends.back())
    throw InputError(
        fmt::format("the velocity has {} values, but was given {}", ends.back(), values.size()));
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    throw InputError("the velocity was given NaN or infinity");
  for (int axis = 0; axis < grid.dimensions; ++axis)
    store(std::string(velocity_names[axis]),
          values.subspan(ends[axis], ends[axis + 1] - ends[axis]));
}

template <class B>
void State<B>::archive(const ArchiveGroup& state) const {
  bool has_hidden_cells = !state.is_loading();
  state["grid"].keep("has_hidden_cells", has_hidden_cells);
  for (const Field& field : fields_) {
    if (!field.stored || (state.is_loading() && !field.is_loaded)) continue;
    ArchiveGroup group = state;
    for (std::size_t n = 0; n + 1 < field.path.size(); ++n) group = group[field.path[n]];
    // Melting may be new to a resumed case.
    if (field.path.back() == "liquid" && !group.takes("liquid")) continue;
    double* stored = field.stored();
    if (field.face_axis < 0)
      group.keep_cells(B{}, field.path.back(), mesh_.domain(), stored);
    else
      group.keep_faces(B{}, field.path.back(), mesh_.domain(), field.face_axis, stored);
    if (field.face_axis < 0 && !has_hidden_cells) mesh_of(field).fill_hidden(stored);
    if (field.take_back && state.is_loading()) field.take_back();
  }
}

SEPTA_INSTANTIATE_CLASS(State)

}  // namespace septa
