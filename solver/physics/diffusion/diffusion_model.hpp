#pragma once

#include "solver/physics/diffusion/diffusion_steppers.hpp"
#include "solver/physics/diffusion/field_history.hpp"
#include "solver/physics/model.hpp"

namespace septa {

/// What a diffusing field and its parts are called in the results.
struct DiffusionNames {
  std::string field;
  std::string budget;
  std::string conductivity;
  std::string capacity;
};

/// One field that obeys a diffusion equation: a scalar at rest.
template <class B>
class DiffusionModel : public virtual Model<B> {
 public:
  DiffusionModel(const Mesh<B>& mesh, const Problem& problem, const DiffusionEquation& equation,
                 DiffusionNames names, const Fluid& fluid = {});

  std::vector<std::string> plan() const override;
  void begin() override;
  void solve_steady() override;
  double stable_step(const Outlook& outlook) override;
  bool controls_error() const override { return true; }
  StepError attempt(const Step& step) override;
  void accept(const Step& step) override;
  double relative_rate() const override { return relative_rate_; }

  void report(Readings& readings) override;
  Named<SolveRecord> solves() const override;
  void archive(const ArchiveGroup& state) override;
  bool has_field(const std::string& name) const override;
  CentredField centred(const std::string& name) override;
  void write(const std::string& name, const FieldSink& sink) override;
  void interpolate(const std::string& name, const PointInCell* points, int count,
                   double* values) override;

 protected:
  DiffusionOperator<B>& diffusion() { return diffusion_; }
  const double* values() const { return current_.data(); }
  /// Grows whenever the field changes.
  Index state() const { return state_; }
  /// As a StageObserver.
  virtual void observe(const double* /*field*/, bool /*last*/) {}
  /// Instead of attempt() and accept(), for a field in balance with data that stays as it is.
  void hold(const Step& step);
  /// All of archive(), within the field's own group.
  void archive_field(const ArchiveGroup& state, const char* values);

 private:
  void choose_scheme();
  void use_scheme(Scheme scheme);
  void make_system();
  Budget relax();
  void require_finite(const FieldChange& change) const;

  const Problem& problem_;
  DiffusionNames names_;
  bool carries_scalars_;
  DiffusionOperator<B> diffusion_;
  Buffer<B> current_;
  Buffer<B> next_;
  std::optional<ImplicitSystem<B>> system_;
  StepperPointer<B> stepper_;
  Scheme scheme_ = Scheme::implicit;
  std::string scheme_reason_;
  double longest_adi_step_ = HUGE_VAL;
  std::string hand_over_;

  Trial trial_;
  FieldChange change_;
  FieldRange range_;
  Budget budget_;
  double relative_rate_ = 0;
  Index state_ = 0;
};

}  // namespace septa
