#pragma once

#include "solver/simulation/particle_tracking.hpp"
#include "solver/simulation/simulation.hpp"
#include "solver/simulation/state.hpp"
#include "solver/simulation/statistics/statistics.hpp"
#include "solver/simulation/steady_state.hpp"

namespace septa {

/// The model of a problem on one mesh, and its course in time.
template <class B>
class GridSimulation final : public Simulation {
 public:
  GridSimulation(Problem problem, const Communicator& communicator, std::optional<Int3> parts);

  const Problem& problem() const override { return problem_; }
  std::string device() const override { return B::name; }
  std::vector<std::string> plan() const override;

  void solve_steady() override;
  void step(double target) override;
  double time() const override { return controller_.time(); }
  Index steps() const override { return controller_.steps(); }
  double step_size() const override { return controller_.last_length(); }
  double unsteadiness() const override { return unsteadiness_; }

  Diagnostics diagnostics() override;
  Named<SolveRecord> solves() const override;

  std::vector<FieldInfo> fields() const override { return state_.listed(); }
  HostField fetch(const std::string& field, const Box& box) override {
    return state().fetch(field, box);
  }
  HostField fetch_faces(int axis) override { return state().fetch_faces(axis); }
  std::optional<HostField> fetch_openings(int axis) override {
    return state().fetch_openings(axis);
  }
  FieldStatistics statistics(const std::string& field) override {
    return state().statistics(field);
  }
  void store(const std::string& field, std::span<const double> values) override;
  void restart() override;
  DeviceField locate(const std::string& field) override;
  std::vector<double> gradient(GradientRequest request) override;
  std::vector<double> sample(const std::string& field, const std::vector<Point>& at) override;
  Named<Table> profiles() override;
  Named<Table> spectra() override;
  Named<Table> paths() override { return particles_.tables(); }

  void archive(const ArchiveGroup& state) override;

 private:
  /// Put off until results are wanted, so that checking a case solves nothing.
  State<B>& state();
  void start_steady_fields();
  void disturb();
  bool take_part(double target);
  void judge_steadiness(const Step& step, double change);
  std::vector<CentredField> solution() const;

  Problem problem_;
  Mesh<B> mesh_;
  std::unique_ptr<Model> model_;
  Statistics<B> statistics_;
  State<B> state_;
  ParticleTracking<B> particles_{mesh_, problem_, state_, *model_};
  Forcing forcing_;
  StepController controller_;
  std::vector<std::string> remarks_;
  Buffer<B, PointInCell> probes_;  ///< for each field of the solution in turn
  Buffer<B> probe_values_;
  Named<SolveRecord> earlier_solves_;  ///< those before a restart
  SettlingMonitor settling_;
  double unsteadiness_ = HUGE_VAL;
  std::array<double, 2> last_look_{};  ///< when the equations were last asked, and their answer
  bool begun_ = false;
};

}  // namespace septa
