#include "solver/simulation/statistics/field_source.hpp"

#include "kernels/launch.hpp"

namespace septa {
namespace {

template <class B>
void unpack_slab(B backend, const FieldSink& slab, CellView<double> values) {
  const Box box = slab.cells.box;
  const double* packed = slab.values;
  if (slab.components == 1)
    return for_each_cell(backend, "unpack_field", slab.cells, [=] SEPTA_HD(Cell cell) {
      values[cell] = packed[box.packed_index(cell.ijk())];
    });
  for_each_cell(backend, "unpack_length", slab.cells, [=] SEPTA_HD(Cell cell) {
    const double* own = packed + 3 * box.packed_index(cell.ijk());
    values[cell] = std::sqrt(own[0] * own[0] + own[1] * own[1] + own[2] * own[2]);
  });
}

}  // namespace

template <class B>
void FieldSource<B>::read(const std::string& name, Options options,
                          const typename FieldReader<B>::Writer& take) {
  const Field& field = find_(name);
  const auto write = [&](FieldSink sink) {
    if (!options.hides) sink.cutting = nullptr;
    if (!options.on_faces) return field.write(sink);
    CentredField faces = field.centred();
    faces.shift = 0;
    write_component(B{}, faces, 0, sink);
  };
  reader_.for_each_slab(mesh_.with_conductors(field.conductors).geometry(), mesh_.domain().box,
                        std::ranges::find(listed_, name, &FieldInfo::name)->components, write,
                        take);
}

template <class B>
void FieldSource<B>::copy(const std::string& name, Options options, CellView<double> values) {
  read(name, options, [&](const FieldSink& slab) { unpack_slab(B{}, slab, values); });
}

template class FieldSource<CompiledBackend>;

}  // namespace septa
