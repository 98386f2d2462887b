#pragma once
// One well in two-phase flow, on the host. A connection produces index × mobility × drawdown of
// each phase, and injects the bore's mixture with its cell's total mobility. The bore stores
// nothing, so its pressure follows from the cells': it is the one at which the first of its limits
// is met.

#include "solver/physics/two_phase/fluids.hpp"
#include "solver/physics/two_phase/throughput.hpp"
#include "solver/time/step.hpp"

namespace septa {

/// What a connection adds to a Jacobian; each block is 2 × 2, by columns. With the bore's two
/// unknowns eliminated, the flows of a connection change by `column` × Σ `row` × δu over its well.
struct ConnectionSlopes {
  std::array<double, 4> centre;
  std::array<double, 4> column;
  std::array<double, 4> row;
};

class PhaseBore {
 public:
  /// By the cell's pressure and saturation, then by the bore's pressure and share of oil.
  using Number = Dual<4>;
  static constexpr int by_bore = 2;
  static constexpr int by_mixture = 3;
  using Weights = std::array<double, 2>;

  struct Connection {
    int place = 0;  ///< in the schedule's indices, if it has any
    int region = 0;
    double index = 0;
    double elevation = 0;
    double head = 0;  ///< how far the bore's pressure here exceeds that at the datum
    Phases<Number> cell{};
    Weights shrinkage{};
    bool is_inward = true;
    std::array<Number, 2> produced{};
  };

  /// Keeps all references. `connections` run from the head of the bore on.
  PhaseBore(const WellSchedule& schedule, const FluidsView& fluids, double gravity, double datum,
            std::vector<Connection> connections);

  const std::vector<Connection>& connections() const { return connections_; }
  /// `unknowns` has a pressure and a saturation for each connection.
  void look_at(const double* unknowns);
  /// Reads the schedule, and weighs the fluid in the bore. Both then hold for the whole step.
  /// Rates are those of its middle, so that a ramp delivers its volume. Reservoir volumes are those
  /// at the pressure `mean`.
  void start_step(const Step& step, double mean);
  /// Finds its pressure and its flows. Newton's method would leap to and fro over the narrow range
  /// in which the pressure rules. So unless it `is_free`, a well that would leave that range, or
  /// pass over it, is held at its limit.
  void settle(bool is_free);
  bool is_held() const { return is_held_; }
  /// Holds it at its limit on the pressure, whatever flows then.
  void hold_at_limit();

  double pressure() const { return pressure_; }
  /// None if it is shut, or has no such limit.
  std::optional<double> limit() const { return is_open_ ? limit_ : std::nullopt; }
  /// What the well holds fixed: the sum of its phases' rates with these weights. None if that is
  /// its pressure, or if nothing can flow.
  const std::optional<Weights>& fixed_rate() const { return fixed_rate_; }
  /// True if it ties its cells to a given pressure.
  bool is_anchor() const { return !fixed_rate_ && produced({1, 1}).derivative[0] != 0; }
  /// The weighted sum over its connections and phases, by the bore's pressure.
  Dual<1> produced(const Weights& weights) const;
  Throughput rates() const;
  /// Fills in one for each connection. Returns false if they add nothing to a border.
  bool linearise(ConnectionSlopes* slopes) const;

 private:
  /// In the order in which a well meets them as the reservoir works against it.
  enum class Regime { at_rate, at_pressure, stalled };

  void weigh_fluid(bool is_settled);
  void flow_at(double pressure, bool allows_crossflow);
  void mix();
  std::array<Number, 2> constraints(const Connection& own) const;
  void stand_idle();

  const WellSchedule& schedule_;
  const FluidsView& fluids_;
  double gravity_;
  double datum_;
  std::vector<Connection> connections_;
  std::vector<double> densities_;  ///< in the bore, above each connection
  bool is_open_ = false;
  double direction_ = 1;  ///< 1 while it produces, and −1 while it injects
  std::optional<double> limit_;
  std::vector<std::pair<Weights, double>> most_rates_;
  double pressure_ = 0;
  double oil_share_ = 0;
  bool is_diluted_ = false;  ///< more leaves than enters, and water from above makes that up
  bool crosses_ = false;     ///< fluid enters by some connections, and leaves by others
  bool is_held_ = false;
  Regime regime_ = Regime::at_pressure;
  std::optional<Weights> fixed_rate_;
};

}  // namespace septa
