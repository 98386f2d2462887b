#include "solver/finite_volume/field_output.hpp"

#include "grid/cut_cells.hpp"
#include "kernels/launch.hpp"

namespace septa {

template <class B>
void write_component(B backend, CentredField field, int component, const FieldSink& sink) {
  for_each_cell(backend, "write_field", sink.cells, [=] SEPTA_HD(Cell cell) {
    sink.put(cell, component, field.values == nullptr ? 0 : field(cell));
  });
}

template <class B>
void write_mask(B backend, const FieldSink& sink) {
  for_each_cell(backend, "write_mask", sink.cells, [=] SEPTA_HD(Cell cell) {
    sink.values[sink.cells.box.packed_index(cell.ijk())] = sink.shows(cell) ? 1 : 0;
  });
}

template <class B>
void write_openings(const Mesh<B>& mesh, int axis, const FieldSink& sink) {
  const CutView cut = mesh.cuts()->view();
  const auto write = [=] SEPTA_HD(Cell face) { sink.put(face, 0, cut.open(face, axis)); };
  for_each_cell(B{}, "write_openings", sink.cells, seldom(write));
}

template void write_component(CompiledBackend, CentredField, int, const FieldSink&);
template void write_mask(CompiledBackend, const FieldSink&);
template void write_openings(const Mesh<CompiledBackend>&, int, const FieldSink&);

}  // namespace septa
