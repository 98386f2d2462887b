#include "solver/simulation/field_reader.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

template <class B>
Totals<2, 2> summarise(B backend, const Geometry& geometry, const FieldSink& slab) {
  return total(backend, "statistics", slab.cells, [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_unmasked(cell)) return Totals<2, 2>{};
    const double value = slab.values[slab.cells.box.packed_index(cell.ijk())];
    const double volume = geometry.volume(cell);
    const double ignored = geometry.is_hidden(cell) ? HUGE_VAL : 0;
    return Totals<2, 2>{{value * volume, volume, -value - ignored, value - ignored}};
  });
}

}  // namespace

template <class B>
FieldReader<B>::Pool::~Pool() {
  for (const auto& entry : idle) B::release_host(entry.second);
}

template <class B>
decltype(HostField::values) FieldReader<B>::borrow(Index count) {
  double* memory = nullptr;
  {
    const std::lock_guard lock(pool_->mutex);
    const auto found = std::ranges::find(pool_->idle, count, &std::pair<Index, double*>::first);
    if (found != pool_->idle.end()) {
      memory = found->second;
      pool_->idle.erase(found);
    }
  }
  if (memory == nullptr) memory = static_cast<double*>(B::allocate_host(count * sizeof(double)));
  return {memory, [pool = pool_, count](double* returned) {
            const std::lock_guard lock(pool->mutex);
            pool->idle.emplace_back(count, returned);
          }};
}

template <class B>
void FieldReader<B>::for_each_slab(const Geometry& geometry, const Box& box, int components,
                                   const Writer& write, const Writer& take) {
  // What a model derives on demand may need the other ranks, so even an empty box is written.
  if (box.empty()) return write({mesh_.domain().over(box), geometry.mask, components});
  constexpr Index slab_values = Index{1} << 20;
  const int axis = mesh_.dimensions() - 1;
  const Index layer_values = box.layer(axis, 0).size() * components;
  const int layers =
      static_cast<int>(std::clamp<Index>(slab_values / layer_values, 1, box.extent(axis)));
  double* values = staging_.ensure(layer_values * layers);
  for (int first = box.begin[axis]; first < box.end[axis]; first += layers) {
    const Box slab = box.with(axis, first, std::min(first + layers, box.end[axis]));
    const FieldSink sink{mesh_.domain().over(slab), geometry.mask, components, values,
                         geometry.cutting};
    write(sink);
    take(sink);
  }
}

template <class B>
HostField FieldReader<B>::fetch(const Geometry& geometry, const FieldInfo& field, const Box& own,
                                const Writer& write) {
  const Subdomain& domain = mesh_.domain();
  HostField copy{field.name,
                 field.components,
                 {domain.global(own.begin), domain.global(own.end)},
                 borrow(std::max<Index>(own.size() * field.components, 1))};
  for_each_slab(geometry, own, field.components, write, [&](const FieldSink& slab) {
    const Box& part = slab.cells.box;
    B::download(copy.values.get() + own.packed_index(part.begin) * field.components, slab.values,
                part.size() * field.components * sizeof(double));
  });
  return copy;
}

template <class B>
HostField FieldReader<B>::fetch_faces(const std::string& name, int axis, const Writer& write) {
  const Subdomain& domain = mesh_.domain();
  const bool is_last = domain.part[axis] + 1 == domain.parts[axis];
  return fetch({domain, mesh_.geometry().axes}, {name},
               is_last ? domain.faces(axis).box : domain.box, write);
}

template <class B>
FieldStatistics FieldReader<B>::statistics(const Geometry& geometry, const Writer& write) {
  Totals<2, 2> all;
  const auto write_all = [&](FieldSink sink) {
    sink.cutting = nullptr;
    write(sink);
  };
  for_each_slab(geometry, mesh_.domain().box, 1, write_all,
                [&](const FieldSink& slab) { all.include(summarise(B{}, geometry, slab)); });
  mesh_.domain().communicator->combine(all.values, decltype(all)::sums);
  return {-all.max(0), all.max(1), all.sum(0) / all.sum(1)};
}

template class FieldReader<CompiledBackend>;

}  // namespace septa
