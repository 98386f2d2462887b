#include "solver/simulation/statistics/field_means.hpp"

#include "kernels/launch.hpp"

namespace septa {
namespace {

/// Leaves the new sample in the place of the older one. Per cell: five values read, three written.
template <class B>
void add_to_moments(B backend, const FieldSink& slab, const IntervalRule& whole, double duration,
                    typename FieldMeans<B>::Moments& moments) {
  const Box box = slab.cells.box;
  const double* samples = slab.values;
  CellView<double> means = moments.mean.data();
  CellView<double> squares = moments.squares.data();
  CellView<const double> previous = moments.previous.data();
  CellView<double> older = moments.older.data();
  CellView<double> exposure = moments.exposure.data();
  for_each_cell(backend, "add_to_moments", slab.cells, [=] SEPTA_HD(Cell cell) {
    const double sample = samples[box.packed_index(cell.ijk())];
    const double last = previous[cell];
    const double first = older[cell];
    older[cell] = sample;
    // A sample in a solid is NaN. The wall counts as having passed half way through the interval.
    const bool has_now = !std::isnan(sample);
    const bool has_last = !std::isnan(last);
    const bool has_all = has_now && has_last && !std::isnan(first);
    const double length = whole.length * ((has_now ? 0.5 : 0) + (has_last ? 0.5 : 0));
    const IntervalRule rule{length, has_all ? whole.of_previous : length / 2,
                            has_all ? whole.of_older : 0};
    const double now = has_now ? sample : (has_last ? last : 0);

    const double before = exposure == nullptr ? duration : exposure[cell];
    const double kept = means[cell];
    const double mean = before > 0 ? kept : now;
    const double c = now - mean;
    const double b = has_last ? last - mean : c;
    const double a = has_all ? first - mean : c;
    const double excess = rule(a, b, c);
    const double shift = excess / (before + length > 0 ? before + length : 1);
    means[cell] = mean + shift;
    squares[cell] += rule(a * a, b * b, c * c) - excess * shift;
    if (exposure != nullptr) exposure[cell] = before + length;
  });
}

template <class B>
void write_moment(B backend, const typename FieldMeans<B>::Moments& moments, double duration,
                  bool is_variance, const FieldSink& sink) {
  CellView<const double> values = (is_variance ? moments.squares : moments.mean).data();
  CellView<const double> exposure = moments.exposure.data();
  const auto write = [=] SEPTA_HD(Cell cell) {
    const double time = exposure == nullptr ? duration : exposure[cell];
    const double value =
        is_variance ? (time > 0 ? std::fmax(values[cell] / time, 0.0) : 0) : values[cell];
    FieldSink own = sink;
    // Where a solid happens to be now says nothing about the mean.
    if (exposure != nullptr && time > 0) {
      own.mask = nullptr;
      own.cutting = nullptr;
    }
    own.put(cell, 0, value);
  };
  for_each_cell(backend, "write_moment", sink.cells, seldom(write));
}

}  // namespace

template <class B>
FieldMeans<B>::FieldMeans(FieldSource<B>& source, const Problem& problem)
    : TimeAverage(problem.means->start), source_(source) {
  const Mesh<B>& mesh = source.mesh();
  for (const std::string& name : problem.means->fields)
    moments_.push_back({name, conductors_of_field(problem, name), mesh.new_field(),
                        mesh.new_field(), mesh.new_field(), mesh.new_field(),
                        mesh.moves() || mesh.shape().may_freeze ? mesh.new_field() : Buffer<B>{}});
}

template <class B>
void FieldMeans<B>::add(const IntervalRule& rule) {
  for (Moments& moments : moments_) {
    source_.read(moments.name, {.hides = !moments.exposure.empty()}, [&](const FieldSink& slab) {
      add_to_moments(B{}, slab, rule, duration_, moments);
    });
    std::swap(moments.previous, moments.older);
  }
  duration_ += rule.length;
}

template <class B>
std::vector<Field> FieldMeans<B>::fields() const {
  std::vector<Field> all;
  for (const Moments& moments : moments_)
    for (const bool is_variance : {false, true}) {
      Field& field = all.emplace_back();
      field.name = moments.name + (is_variance ? variance_suffix : mean_suffix);
      field.conductors = moments.conductors;
      field.write = [this, &moments, is_variance](const FieldSink& sink) {
        if (is_empty() && !is_variance) return source_[moments.name].write(sink);
        write_moment(B{}, moments, duration_, is_variance, sink);
      };
    }
  return all;
}

template <class B>
void FieldMeans<B>::archive(const ArchiveGroup& state) {
  const auto is_saved = [&](const Moments& moments) {
    return state["fields"].takes(moments.name) &&
           (moments.exposure.empty() || state["fields"][moments.name].takes("exposure"));
  };
  const bool has_begun = state.is_loading() || sample_count() > 0;
  if (!has_begun || !std::ranges::all_of(moments_, is_saved) || !keep_times(state)) return;
  state.keep("duration", duration_);
  for (Moments& moments : moments_)
    for (const auto& [name, field] : {std::pair("mean", moments.mean.data()),
                                      {"squares", moments.squares.data()},
                                      {"previous", moments.previous.data()},
                                      {"older", moments.older.data()},
                                      {"exposure", moments.exposure.data()}})
      if (field != nullptr)
        state["fields"][moments.name].keep_cells(B{}, name, source_.mesh().domain(), field);
}

template class FieldMeans<CompiledBackend>;

}  // namespace septa
