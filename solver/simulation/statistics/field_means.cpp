#include "solver/simulation/statistics/field_means.hpp"

#include "kernels/launch.hpp"

namespace septa {
namespace {

/// One cell's last three samples, as distances from its mean so far.
struct Deviations {
  IntervalRule rule;
  double mean = 0;
  double older = 0;
  double previous = 0;
  double now = 0;
  double duration = 0;  ///< with this interval

  SEPTA_HD double excess() const { return rule(older, previous, now); }
  SEPTA_HD double shift_of_mean() const { return excess() / (duration > 0 ? duration : 1); }
  /// What the interval adds to the integral of their product with another field's.
  SEPTA_HD double product(const Deviations& other) const {
    return rule(older * other.older, previous * other.previous, now * other.now) -
           excess() * other.shift_of_mean();
  }
};

struct MomentsView {
  CellView<const double> mean;
  CellView<const double> previous;
  CellView<const double> older;
  CellView<const double> exposure;
  IntervalRule whole;
  double duration;

  template <class Moments>
  MomentsView(const Moments& moments, const IntervalRule& rule, double duration_before)
      : mean(moments.mean.data()),
        previous(moments.previous.data()),
        older(moments.older.data()),
        exposure(moments.exposure.data()),
        whole(rule),
        duration(duration_before) {}

  /// A sample in a solid is NaN. The wall counts as having passed half way through the interval.
  SEPTA_HD Deviations with(Cell cell, double sample) const {
    const double last = previous[cell];
    const double first = older[cell];
    const double kept = mean[cell];
    const bool has_now = !std::isnan(sample);
    const bool has_last = !std::isnan(last);
    const bool has_all = has_now && has_last && !std::isnan(first);
    const double length = whole.length * ((has_now ? 0.5 : 0) + (has_last ? 0.5 : 0));
    const double now = has_now ? sample : (has_last ? last : 0);
    const double before = exposure == nullptr ? duration : exposure[cell];
    const double level = before > 0 ? kept : now;
    return {{length, has_all ? whole.of_previous : length / 2, has_all ? whole.of_older : 0},
            level,
            (has_all ? first : now) - level,
            (has_last ? last : now) - level,
            now - level,
            before + length};
  }
};

/// Leaves the new sample in the place of the older one. Per cell: five values read, three written.
template <class B>
void add_to_moments(B backend, const FieldSink& slab, const MomentsView& view,
                    typename FieldMeans<B>::Moments& moments) {
  const Box box = slab.cells.box;
  const double* samples = slab.values;
  CellView<double> means = moments.mean.data();
  CellView<double> squares = moments.squares.data();
  CellView<double> older = moments.older.data();
  CellView<double> exposure = moments.exposure.data();
  for_each_cell(backend, "add_to_moments", slab.cells, [=] SEPTA_HD(Cell cell) {
    const double sample = samples[box.packed_index(cell.ijk())];
    const Deviations own = view.with(cell, sample);
    older[cell] = sample;
    means[cell] = own.mean + own.shift_of_mean();
    squares[cell] += own.product(own);
    if (exposure != nullptr) exposure[cell] = own.duration;
  });
}

/// The slab has the second field.
template <class B>
void add_to_products(B backend, const FieldSink& slab, const MomentsView& first,
                     const MomentsView& second, CellView<const double> first_samples,
                     CellView<double> products) {
  const Box box = slab.cells.box;
  const double* samples = slab.values;
  for_each_cell(backend, "add_to_products", slab.cells, [=] SEPTA_HD(Cell cell) {
    products[cell] += first.with(cell, first_samples[cell])
                          .product(second.with(cell, samples[box.packed_index(cell.ijk())]));
  });
}

enum class Moment { mean, variance, covariance };

template <class B>
void write_moment(B backend, Moment moment, CellView<const double> values,
                  CellView<const double> exposure, double duration, const FieldSink& sink) {
  const auto write = [=] SEPTA_HD(Cell cell) {
    const double time = exposure == nullptr ? duration : exposure[cell];
    double value = values[cell];
    if (moment != Moment::mean) value = time > 0 ? value / time : 0;
    if (moment == Moment::variance) value = std::fmax(value, 0.0);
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
  const auto named = [&](const std::string& name) {
    return &*std::ranges::find(moments_, name, &Moments::name);
  };
  for (const auto& pair : problem.means->covariances)
    pairs_.push_back({covariance_name(pair), {named(pair[0]), named(pair[1])}, mesh.new_field()});
  if (!pairs_.empty()) partner_ = mesh.new_field();
}

template <class B>
void FieldMeans<B>::add(const IntervalRule& rule) {
  const typename FieldSource<B>::Options options{.hides = !moments_[0].exposure.empty()};
  for (Pair& pair : pairs_) {
    source_.copy(pair.fields[0]->name, options, partner_.data());
    source_.read(pair.fields[1]->name, options, [&](const FieldSink& slab) {
      add_to_products(B{}, slab, {*pair.fields[0], rule, duration_},
                      {*pair.fields[1], rule, duration_}, partner_.data(), pair.products.data());
    });
  }
  for (Moments& moments : moments_) {
    source_.read(moments.name, options, [&](const FieldSink& slab) {
      add_to_moments(B{}, slab, {moments, rule, duration_}, moments);
    });
    std::swap(moments.previous, moments.older);
  }
  duration_ += rule.length;
}

template <class B>
std::vector<Field> FieldMeans<B>::fields() const {
  std::vector<Field> all;
  const auto list = [&](const std::string& name, Moment moment, const Buffer<B>& values,
                        const Moments& own) {
    Field& field = all.emplace_back();
    field.name = name;
    if (moment != Moment::covariance) field.conductors = own.conductors;
    field.write = [this, moment, &values, &own](const FieldSink& sink) {
      if (is_empty() && moment == Moment::mean) return source_[own.name].write(sink);
      write_moment(B{}, moment, values.data(), own.exposure.data(), duration_, sink);
    };
  };
  for (const Moments& own : moments_) {
    list(own.name + mean_suffix, Moment::mean, own.mean, own);
    list(own.name + variance_suffix, Moment::variance, own.squares, own);
  }
  for (const Pair& pair : pairs_)
    list(pair.name, Moment::covariance, pair.products, *pair.fields[0]);
  return all;
}

template <class B>
void FieldMeans<B>::archive(const ArchiveGroup& state) {
  const auto is_saved = [&](const Moments& moments) {
    return state["fields"].takes(moments.name) &&
           (moments.exposure.empty() || state["fields"][moments.name].takes("exposure"));
  };
  const auto is_pair_saved = [&](const Pair& pair) { return state["products"].takes(pair.name); };
  const bool has_begun = state.is_loading() || sample_count() > 0;
  if (!has_begun || !std::ranges::all_of(moments_, is_saved) ||
      !std::ranges::all_of(pairs_, is_pair_saved) || !keep_times(state))
    return;
  state.keep("duration", duration_);
  for (Pair& pair : pairs_)
    state["products"].keep_cells(B{}, pair.name, source_.mesh().domain(), pair.products.data());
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
