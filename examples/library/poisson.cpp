// -Δu = 1 in the unit square, with u = 0 around it. Its Fourier series gives 0.0736714 in the
// middle.

#include <cstdio>
#include <septa/septa.hpp>

int main() {
  constexpr int n = 255;
  constexpr double h = 1.0 / (n + 1);
  const std::vector<double> centre(n * n, 4);
  const std::vector<double> neighbour(n * n, -1);
  const std::vector<double> b(n * n, h * h);
  std::vector<double> u(n * n);

  const septa::StarStencil laplacian{
      {n, n, 1}, centre.data(), {neighbour.data(), neighbour.data()}};
  septa::Solver solver(septa::Executor::cpu(), laplacian);
  const septa::SolverReport report = solver.solve(b.data(), u.data());
  std::printf("u = %.7f by %s with %s in %d iterations\n", u[n * n / 2], report.method.c_str(),
              report.preconditioner.c_str(), report.iterations);
}
