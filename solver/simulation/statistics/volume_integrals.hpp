#pragma once

#include <list>
#include <map>

#include "grid/sampler.hpp"
#include "solver/simulation/statistics/field_source.hpp"

namespace septa {

/// Problem::integrals, over the fluid, and over the solids too in which all their fields live.
template <class B>
class VolumeIntegrals {
 public:
  VolumeIntegrals(FieldSource<B>& source, const Problem& problem);

  /// Of the present state. Collective.
  Named<double> measure(double time);

 private:
  struct Integrand {
    Integrand(const Mesh<B>& whole, const Problem& problem, const Integral& integral);

    std::string name;
    const Mesh<B>& mesh;
    Variables variables;
    Sampler<B> sampler;
  };

  FieldSource<B>& source_;
  std::map<std::string, Buffer<B>> copies_;  ///< of the fields that they name
  std::list<Integrand> integrands_;
  Buffer<B> values_;
};

}  // namespace septa
