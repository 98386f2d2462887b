#pragma once
// The stages that scalars take during the three of their flow (see runge_kutta.hpp).
//
// Limited advection makes no new extremes if each stage is a mean of short Euler steps. With the
// flow's own three stages, that holds the step to 0.29 of what the flow allows. So scalars may take
// the nine stages of Ketcheson's SSPRK(9,3) instead, whose Euler steps are a sixth as long:
//
//   T₆ = 3/5 T₁ + 2/5 (T₅ + Δt/6 F(T₅)), and otherwise Tₙ₊₁ = Tₙ + Δt/6 F(Tₙ)
//
// The velocity is linear in time: through the flow's first stage for the first six, and through its
// second for the rest. The flow sees T₀, then T₀ + 6/5 (T₅ − T₀), then T₆. These choices meet the
// conditions for third order of the two schemes together.

#include <span>

#include "solver/time/runge_kutta.hpp"

namespace septa {

/// It forms Δ' = b (Δ + length × Δt F), with Δ counted from `base`.
struct ScalarStageRule {
  Stage stage;
  double length;  ///< as a fraction of the step
  /// The velocity lies this far from the start of the step towards the flow's last stage.
  double blend;
  /// Numbers of the copies of a scalar. A step starts from 0 and ends in 1, and the flow's stage n
  /// sees copy n.
  int base;
  int input;
  int output;
};

inline constexpr std::array<ScalarStageRule, 3> three_scalar_stages{
    {{stages[0], 1, 1, 0, 0, 1}, {stages[1], 1, 1, 0, 1, 2}, {stages[2], 1, 1, 0, 2, 1}}};

inline constexpr double sixth = 1.0 / 6;
inline constexpr std::array<ScalarStageRule, 9> nine_scalar_stages{
    {{{1, 0, sixth, 1}, sixth, 1, 0, 0, 3},
     {{1, sixth, 2.0 / 6, 0.4}, sixth, sixth, 3, 3, 2},
     {{1, 2.0 / 6, 0.5, 0.4}, sixth, 2.0 / 6, 2, 2, 1},
     {{1, 0.5, 4.0 / 6, 0.4}, sixth, 0.5, 1, 1, 2},
     {{1, 4.0 / 6, 5.0 / 6, 0.4}, sixth, 4.0 / 6, 2, 2, 1},
     {{0.4, 5.0 / 6, 0.5, 1}, sixth, 5.0 / 6, 3, 1, 2},
     {{1, 0.5, 4.0 / 6, 1}, sixth, 1, 2, 2, 1},
     {{1, 4.0 / 6, 5.0 / 6, 1}, sixth, 4.0 / 3, 1, 1, 3},
     {{1, 5.0 / 6, 1, 1}, sixth, 5.0 / 3, 3, 3, 1}}};

/// Those that go with one stage of the flow.
inline std::span<const ScalarStageRule> scalar_stages(bool are_nine, int flow_stage) {
  if (!are_nine) return std::span(three_scalar_stages).subspan(flow_stage, 1);
  constexpr std::array<std::size_t, 4> first{0, 1, 6, 9};
  return std::span(nine_scalar_stages)
      .subspan(first[flow_stage], first[flow_stage + 1] - first[flow_stage]);
}

}  // namespace septa
