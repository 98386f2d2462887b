#pragma once

#include "solver/physics/transport/steady_transport.hpp"
#include "solver/physics/transport/transport_stepper.hpp"

namespace septa {

/// A flow without inertia, or none, and the scalars that it carries, that drive it, or that react.
///
/// The flow is solved for the scalars as predicted, and the scalars under that flow. Where they
/// drive it, that is repeated until the two agree.
template <class B>
class CoupledModel final : public Model<B> {
 public:
  CoupledModel(const Mesh<B>& mesh, const Problem& problem);

  std::vector<std::string> plan() const override;
  void begin() override;
  void solve_steady() override;
  double stable_step(const Outlook& outlook) override;
  bool controls_error() const override;
  StepError attempt(const Step& step) override;
  void accept(const Step& step) override;
  double relative_rate() const override;

  void report(Readings& readings) override;
  Named<SolveRecord> solves() const override;
  void archive(const ArchiveGroup& state) override;
  bool has_field(const std::string& name) const override;
  CentredField centred(const std::string& name) override;
  void write(const std::string& name, const FieldSink& sink) override;
  void interpolate(const std::string& name, const PointInCell* points, int count,
                   double* values) override;

 private:
  /// A scalar, as its set and its place in that.
  struct Place {
    int set;
    int member;
  };

  FluidFlows flows() { return flow_ ? flow_->flows() : FluidFlows{}; }
  const TransportOperator<B>& at(Place place) const {
    return sets_[place.set].system[place.member];
  }
  const double* values(Place place) const {
    return sets_[place.set].members[place.member].values.data();
  }
  /// Where the flow reads a scalar.
  double* seen(Buffer<B>& fields, Place place) {
    return fields.data() + at(place).number() * mesh_.domain().size;
  }
  std::optional<Place> find(const std::string& field) const;
  void show_present_values(Buffer<B>& fields);
  StepError attempt_once(const Step& step);
  double disagreement();

  const Mesh<B>& mesh_;
  const Problem& problem_;
  std::deque<ScalarSet<B>> sets_;
  std::deque<TransportStepper<B>> steppers_;
  std::vector<Place> places_;
  std::vector<Place> drivers_;
  Buffer<B> seen_at_start_;
  Buffer<B> seen_at_end_;
  ScalarSpan span_;
  double data_time_ = 0;  ///< at which the operators stand between steps
  CarrierPointer<B> flow_;
};

}  // namespace septa
