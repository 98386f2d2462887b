#pragma once
// Alexander's (1977) two-stage SDIRK method for dM(u)/dt = F(u): second order and L-stable. With
// γ = 1 − 1/√2 and A = M(u) − M(u₀),
//
//   A(u₁) = γΔt F(u₁),     A(u₂) − (1 − γ)/γ A(u₁) = γΔt F(u₂).
//
// Both stages are backward Euler steps of one length, and the last is the result, so cells without
// capacity satisfy their equation exactly.

#include "grid/field_view.hpp"
#include "solver/linear/blend.hpp"
#include "solver/problem/archive.hpp"
#include "solver/time/step.hpp"

namespace septa {

inline constexpr double sdirk_gamma = 0.29289321881345247560;

/// rate × (A(u) − earlier) = F(u, time)
struct ImplicitStage {
  double time = 0;
  double rate = 0;
  double weight = 0;  ///< of F in the whole step
  bool is_last = false;
};

/// The equations that the method advances. They solve in place, in Sdirk::next().
class StageEquations {
 public:
  virtual ~StageEquations() = default;
  /// False if Newton's method fails.
  virtual bool solve_stage(const ImplicitStage& stage) = 0;
  /// earlier = factor × A(u)
  virtual void store_accumulation(double factor) = 0;
  /// Brings an extrapolated first guess within the bounds of the solution.
  virtual void confine_guess() = 0;
};

/// How the local errors of the cells make one number.
enum class ErrorNorm { largest, root_mean_square };

template <class B>
class Sdirk {
 public:
  struct Unknown {
    Buffer<B>* values;
    Buffer<B>* next;
    bool is_smooth;   ///< in time, so that extrapolating it gives a good first guess
    bool has_memory;  ///< false without any capacity: it then jumps with the data
  };

  /// Keeps a reference to the domain.
  Sdirk(const Subdomain& domain, std::vector<Unknown> unknowns);

  bool attempt(const Step& step, StageEquations& equations);
  /// The polynomial through the last steps, at the end of this one.
  Blend prediction(const Step& step, int unknown) const {
    return extrapolation(unknown, step.length, known(step));
  }
  /// The rate of change over the last step.
  void store_slope(int unknown, CellView<double> slope) const;
  /// The local error of the last attempt, in the unknown's units. `weights` may be null.
  double error(const Step& step, int unknown, ErrorNorm norm, CellView<const double> weights) const;
  /// The power of the step by which that grows.
  int order(const Step& step) const { return known(step) < 2 ? 2 : 3; }
  /// Swaps the attempt into the values.
  void accept(const Step& step);
  void forget() { known_ = 0; }

  /// `groups` has one for each unknown.
  void archive(const std::vector<ArchiveGroup>& groups);

 private:
  void make_room();
  Blend first_stage_guess(const Step& step, int unknown) const;
  Blend last_stage_guess(const Step& step, int unknown) const;
  int known(const Step& step) const { return step.after_switch ? 0 : known_; }
  Blend extrapolation(int unknown, double ahead, int degree) const;

  const Subdomain& domain_;
  std::vector<Unknown> unknowns_;
  std::vector<Buffer<B>> previous_;
  /// Two steps ago. Until that is known, the first stage carried on to the end of the step.
  std::vector<Buffer<B>> older_;
  std::array<double, 2> last_lengths_{};
  int known_ = 0;  ///< earlier steps since the last switch
};

}  // namespace septa
