#pragma once

#include "solver/finite_volume/ground/table_storage.hpp"
#include "solver/finite_volume/property.hpp"

namespace septa {

/// The solute in the part of each cell that lies above the water table.
///
/// Ground that drains keeps what is sorbed, and the water that it does not yield: per volume, the
/// *retention* × the value. That is mixed evenly through the dry part, and comes back as the table
/// rises. So does what the last film of a cell's water leaves as it evaporates.
template <class B>
class DryPart final : public TableStorage<B> {
 public:
  DryPart(const Mesh<B>& mesh, const Problem& problem, const Unknowns& unknowns);

  void start(const Step& step, const FluidFlows& flows, CellView<const double> values) override;
  void sample(double time) override;
  void add_stage(CellView<const double> values, double weight) override;
  void accept() override;
  void archive(const ArchiveGroup& state) override;

  void sample_retention(double time);
  void sample_evaporation(const InnerFlows& flows);
  void decay(const Step& step, CellView<double> amounts);
  void weigh();

 private:
  Property<B> capacity_;
  Sampler<B> wet_;
  std::optional<Sampler<B>> decay_;
  int evaporating_;  ///< the owner of those connections, or −1
  Buffer<B> yield_;
  Buffer<B> tangent_;    ///< the capacity at the iterate
  Buffer<B> retention_;  ///< its mean from 0 on, less the yield
  Buffer<B> held_;       ///< per dry volume; empty before the first step

  // Of the attempt:
  Step step_;
  Buffer<B> wetted_;      ///< volume in each unit of time; negative where the table falls
  Buffer<B> crusting_;    ///< the water that evaporates from a film, likewise
  Buffer<B> dry_volume_;  ///< at the end
  Buffer<B> amount_;      ///< in that
};

}  // namespace septa
