#include "solver/simulation/statistics/statistics.hpp"

#include <set>

#include "kernels/instantiate.hpp"

namespace septa {
namespace {

std::array<bool, 3> axes_of_spectra(const Problem& problem) {
  std::array<bool, 3> axes{};
  for (const Spectrum& spectrum : problem.spectra)
    for (int axis = 0; axis < 3; ++axis) axes[axis] = axes[axis] || spectrum.axes[axis];
  return axes;
}

}  // namespace

template <class B>
Statistics<B>::Statistics(const Mesh<B>& mesh, const Problem& problem,
                          typename FieldSource<B>::Finder find, const SolutionSource& solution)
    : source_(mesh, problem, std::move(find)), integrals_(source_, problem) {
  for (const Profile& profile : problem.profiles)
    averages_.push_back(&profiles_.emplace_back(mesh, profile, solution_names(problem), solution));
  if (!problem.spectra.empty()) series_.emplace(mesh.domain(), axes_of_spectra(problem));
  for (const Spectrum& spectrum : problem.spectra)
    averages_.push_back(&spectra_.emplace_back(source_, *series_, spectrum));
  if (problem.means) averages_.push_back(&means_.emplace(source_, problem));
}

template <class B>
std::vector<Field> Statistics<B>::added_to(std::vector<Field> fields) const {
  if (means_) std::ranges::move(means_->fields(), std::back_inserter(fields));
  return fields;
}

template <class B>
Named<Table> Statistics<B>::profiles() {
  Named<Table> tables;
  for (PlaneAverages<B>& profile : profiles_) tables.emplace_back(profile.name(), profile.table());
  return tables;
}

template <class B>
Named<Table> Statistics<B>::spectra() {
  Named<Table> tables;
  for (PowerSpectrum<B>& spectrum : spectra_)
    tables.emplace_back(spectrum.name(), spectrum.table());
  return tables;
}

template <class B>
void Statistics<B>::archive(const ArchiveGroup& state) {
  for (PlaneAverages<B>& profile : profiles_) profile.archive(state["profiles"][profile.name()]);
  for (PowerSpectrum<B>& spectrum : spectra_) spectrum.archive(state["spectra"][spectrum.name()]);
  if (means_) means_->archive(state["means"]);
}

SEPTA_INSTANTIATE_CLASS(Statistics)

std::vector<double> starts_of_averages(const Problem& problem) {
  std::vector<double> starts;
  for (const Profile& profile : problem.profiles) starts.push_back(profile.start);
  for (const Spectrum& spectrum : problem.spectra) starts.push_back(spectrum.start);
  if (problem.means) starts.push_back(problem.means->start);
  return starts;
}

double statistics_fields(const Problem& problem, int ranks) {
  const bool has_exposure =
      freezes(problem) || std::ranges::any_of(problem.solids, [](const Solid& solid) {
        return solid.motion.has_value();
      });
  double fields = 0;
  if (problem.means)
    fields += (has_exposure ? 5 : 4) * static_cast<double>(problem.means->fields.size());
  if (problem.means && !problem.means->covariances.empty())
    fields += 1 + static_cast<double>(problem.means->covariances.size());
  // Three arrays, one more to gather lines in, and the lists of the shells.
  if (!problem.spectra.empty())
    fields += (ranks > 1 ? 4 : 3) + 0.5 * static_cast<double>(problem.spectra.size());
  std::set<std::string> copies;
  for (const Integral& integral : problem.integrals)
    for (const auto& named : integral.fields) copies.insert(named.second);
  if (!problem.integrals.empty()) fields += 1 + static_cast<double>(copies.size());
  // The slab through which they all read.
  const double slab = (1 << 22) / static_cast<double>(problem.grid.cell_count()) * ranks;
  return fields + (fields > 0 ? std::min(slab, 1.0) : 0);
}

}  // namespace septa
