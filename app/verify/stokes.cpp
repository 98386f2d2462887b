// Creeping flow: its order, and its solver under a sharp contrast.

#include <fmt/format.h>
#include <lapacke.h>

#include <numbers>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

using std::numbers::pi;

Checks manufactured_flow(Device device) {
  const double k = 4 * std::numbers::ln10;
  const double m = 2 * std::numbers::ln10;
  const double mean = -k * (std::exp(k) + 1) / (k * k + pi * pi) * (std::exp(m) - 1) / m;
  const Named<ExactField> exact{
      {"u", [](Point at) { return 2 * pi * std::sin(pi * at[0]) * std::cos(2 * pi * at[1]); }},
      {"v", [](Point at) { return -pi * std::cos(pi * at[0]) * std::sin(2 * pi * at[1]); }},
      {"p",
       [=](Point at) { return std::exp(k * at[0] + m * at[1]) * std::cos(pi * at[0]) - mean; }}};
  Checks checks;
  for (const auto& [name, stretch] : Named<std::string>{
           {"uniform", "{}"}, {"stretched", "{x: {tanh: 1}, y: {ratio: 3^(-1/n)}}"}}) {
    const Solution coarse("stokes-manufactured", {with_cells(67), "grid.stretch=" + stretch},
                          device);
    const Solution fine("stokes-manufactured", {with_cells(134), "grid.stretch=" + stretch},
                        device);
    // The viscosity varies fastest. The next term is smaller by its wavenumber times h, 0.15.
    const double truncation = square(std::hypot(k, m) * fine.widest_cell()) / 8;
    checks.push_back(
        {name + ": rms error of u", fine.error("u", exact[0].second).rms, 0, 2 * pi * truncation});
    for (const auto& [field, value] : exact)
      checks.push_back(
          {fmt::format("{}: order of {}", name, field),
           observed_order(coarse.error(field, value).rms, fine.error(field, value).rms), 2, 0.15});
  }
  return checks;
}

Checks sinking_block(Device device) {
  constexpr Point centre{187.5e3, 343.75e3, 0};
  constexpr double arm = 40e3;
  constexpr double excess_weight = 100 * 9.81 * 125e3 * 125e3;
  const Solution coarsest("sinking-block", {with_cells(64)}, device);
  Checks checks;
  for (const int cells : {128, 256}) {
    const Solution block("sinking-block", {with_cells(cells)}, device);
    const auto name = [&](const char* what) { return fmt::format("{}^2: {}", cells, what); };
    const double iterations = block.solves("p").iterations;
    checks.push_back(within_share(name("iterations, against 64^2"), iterations,
                                  coarsest.solves("p").iterations, 0.25));
    // The block departs from a rigid body by about the inverse of the contrast.
    const auto beside = [&](const char* field, double dx, double dy) {
      return block.at(field, {centre[0] + dx, centre[1] + dy, 0}) - block.at(field, centre);
    };
    checks.push_back(within_share(name("dv/dx in the block, against -du/dy"),
                                  beside("v", arm, 0) / arm, -beside("u", 0, arm) / arm, 1e-4));
    checks.push_back(within_share(name("dissipation, against gravity's work"),
                                  block.final_total("dissipation") * square(500e3),
                                  -excess_weight * block.at("v", centre), 1e-5));
  }
  return checks;
}

/// The stream function is f(x) sin(πy). With s the distance from the nearer side, where the fluid
/// slips, f = a sinh(πs) + b πs cosh(πs) − sin(πs)/(4π³μ) on each half.
class ViscosityJump {
 public:
  ViscosityJump() {
    // The velocity and the traction are continuous: f, f′, μ(f″ + π²f) and μ(f‴ − 3π²f′).
    std::array<double, 16> matrix{};
    for (int half = 0; half < 2; ++half)
      for (int term = 0; term < 3; ++term) {
        const auto f = [&](int order) { return derivative(0.5, half, term, order); };
        const std::array jump{f(0), f(1), viscosity[half] * (f(2) + f(0)),
                              viscosity[half] * (f(3) - 3 * f(1))};
        for (int row = 0; row < 4; ++row)
          (term < 2 ? matrix[4 * row + 2 * half + term] : weights_[row]) +=
              (term < 2 ? 1 : -1) * (half == 0 ? 1 : -1) * jump[row];
      }
    std::array<lapack_int, 4> pivots{};
    LAPACKE_dgesv(LAPACK_ROW_MAJOR, 4, 1, matrix.data(), 4, pivots.data(), weights_.data(), 1);
  }

  double u(Point at) const { return pi * f(at[0], 0) * std::cos(pi * at[1]); }
  double v(Point at) const { return -pi * f(at[0], 1) * std::sin(pi * at[1]); }
  double p(Point at) const {
    const double viscous = viscosity[at[0] < 0.5 ? 0 : 1] * (f(at[0], 3) - f(at[0], 1));
    return (pi * pi * viscous - std::cos(pi * at[0]) / pi) * std::cos(pi * at[1]);
  }

 private:
  static constexpr std::array viscosity{1.0, 1e6};

  /// Of one of the three terms, by πx.
  static double derivative(double x, int half, int term, int order) {
    const double s = pi * (half == 0 ? x : 1 - x);
    const auto hyperbolic = [=](int n) { return n % 2 == 0 ? std::sinh(s) : std::cosh(s); };
    const std::array terms{hyperbolic(order), s * hyperbolic(order + 1) + order * hyperbolic(order),
                           -std::sin(s + order * pi / 2) / (4 * pi * pi * pi * viscosity[half])};
    return terms[term] * (half == 1 && order % 2 == 1 ? -1 : 1);
  }
  double f(double x, int order) const {
    const int half = x < 0.5 ? 0 : 1;
    double sum = derivative(x, half, 2, order);
    for (int term = 0; term < 2; ++term)
      sum += weights_[2 * half + term] * derivative(x, half, term, order);
    return sum;
  }

  std::array<double, 4> weights_{};
};

Checks viscosity_jump(Device device) {
  const ViscosityJump exact;
  const Solution coarse("viscosity-jump", {}, device);
  const Solution fine("viscosity-jump", {with_cells(128)}, device);
  Checks checks;
  for (const auto& [field, value] : Named<ExactField>{{"u", [&](Point at) { return exact.u(at); }},
                                                      {"v", [&](Point at) { return exact.v(at); }},
                                                      {"p", [&](Point at) { return exact.p(at); }}})
    checks.push_back(illustrated(
        {"order of " + field,
         observed_order(coarse.error(field, value).rms, fine.error(field, value).rms), 2, 0.15},
        coarse.beside(field, value, 0, {0, 0.25, 0})));
  return checks;
}

}  // namespace

Benchmarks stokes_benchmarks() {
  return {
      {"stokes-order", "a manufactured flow with a viscosity contrast of 1e6, 67^2 and 134^2 cells",
       manufactured_flow},
      {"sinking-block", "a block 1e6 times stiffer than the mantle, 64^2 to 256^2 cells",
       sinking_block},
      {"solcx", "a jump in viscosity by 1e6, 64^2 and 128^2 cells", viscosity_jump}};
}

}  // namespace septa::verification
