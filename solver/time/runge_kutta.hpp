#pragma once
// The strong-stability-preserving three-stage scheme of Shu and Osher (1988), with trapezoidal
// line solves along stiff axes.
//
// With u the state at the start, U the last stage, F the whole right-hand side and Δ = U − u, an
// explicit stage is Δ' = b (Δ + Δt F(U)). With L the diffusion along the implicit axes it is
//
//   Π (1 − c' Δt/2 L_axis) Δ' = b (Δ + Δt F(U) − (1 + c/2) Δt L Δ)
//
// where c and c' are the times of U and of the new stage. The explicit scheme is third order. The
// other is second order whatever L is, and has the same steady states.
//
// With one implicit axis, whose matrix A on the left holds all of L, the last term needs no
// stencil. It is (A − 1) g for a multiple g of Δ, so that Δ' = g + A⁻¹(b (Δ + Δt F(U)) − g).

#include <algorithm>
#include <array>
#include <utility>

namespace septa {

struct Stage {
  double weight;  ///< b
  double from;    ///< c, as a fraction of the step
  double to;      ///< c'
  double share;   ///< how much of this stage's increment the whole step keeps

  bool is_first() const { return from == 0; }
  /// The factors of Δt L on the right and on the left.
  double carried() const { return -weight * (1 + from / 2); }
  double implicit() const { return to / 2; }
  /// g / Δ
  double guess() const { return -carried() / implicit(); }
};

inline constexpr std::array<Stage, 3> stages{
    {{1, 0, 1, 1.0 / 6}, {0.25, 1, 0.5, 2.0 / 3}, {2.0 / 3, 0.5, 1, 1}}};

/// The scheme is stable within the ellipse through these points on the two axes.
inline constexpr double imaginary_limit = 1.7320508075688772;
inline constexpr double real_limit = 2.51;

/// The three copies of a state that a step needs.
template <class State>
struct StageStates {
  State start;
  State first;   ///< between steps, the state one step ago
  State second;  ///< between steps, free for other uses

  State& input(int stage) { return stage == 0 ? start : (stage == 1 ? first : second); }
  State& output(int stage) { return stage == 1 ? second : first; }
  void finish_step() { std::swap(start, first); }
};

using ImplicitAxes = std::array<bool, 3>;

inline bool any(const ImplicitAxes& axes) { return axes[0] || axes[1] || axes[2]; }

inline bool is_one(const ImplicitAxes& axes) { return std::ranges::count(axes, true) == 1; }

/// The last implicit axis, or -1.
inline int last_of(const ImplicitAxes& axes) {
  int last = 2;
  while (last >= 0 && !axes[last]) --last;
  return last;
}

}  // namespace septa
