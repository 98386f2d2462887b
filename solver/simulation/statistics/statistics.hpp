#pragma once

#include "solver/simulation/statistics/field_means.hpp"
#include "solver/simulation/statistics/plane_averages.hpp"
#include "solver/simulation/statistics/power_spectrum.hpp"
#include "solver/simulation/statistics/volume_integrals.hpp"

namespace septa {

/// The profiles, spectra, means and integrals that a problem asks for.
template <class B>
class Statistics {
 public:
  /// It calls neither function until it takes a sample.
  Statistics(const Mesh<B>& mesh, const Problem& problem, typename FieldSource<B>::Finder find,
             const SolutionSource& solution);
  Statistics(const Statistics&) = delete;
  Statistics& operator=(const Statistics&) = delete;

  /// A model's fields, and then the means and variances.
  std::vector<Field> added_to(std::vector<Field> fields) const;
  /// Those that have to be shown each step.
  const std::vector<TimeAverage*>& averages() const { return averages_; }

  Named<Table> profiles();
  Named<Table> spectra();
  Named<double> integrals(double time) { return integrals_.measure(time); }
  void archive(const ArchiveGroup& state);

 private:
  FieldSource<B> source_;
  std::list<PlaneAverages<B>> profiles_;
  std::optional<FourierSeries<B>> series_;
  std::list<PowerSpectrum<B>> spectra_;
  std::optional<FieldMeans<B>> means_;
  VolumeIntegrals<B> integrals_;
  std::vector<TimeAverage*> averages_;
};

/// The times on which steps must land for them.
std::vector<double> starts_of_averages(const Problem& problem);
/// The memory that they take, in fields of doubles.
double statistics_fields(const Problem& problem, int ranks);

}  // namespace septa
