// The problem of poisson.cpp, with this program's own kernel, memory and stream.

#include <cstdio>
#include <septa/septa.hpp>

constexpr int n = 255;

__global__ void assemble(double* centre, double* neighbour, double* b) {
  const int node = blockIdx.x * n + threadIdx.x;
  centre[node] = 4;
  neighbour[node] = -1;
  b[node] = 1.0 / ((n + 1) * (n + 1));
}

int main() {
  if (!septa::gpu_available()) return std::puts("there is no GPU"), 77;
  cudaStream_t stream = nullptr;
  double* memory = nullptr;
  if (cudaStreamCreate(&stream) || cudaMalloc(&memory, 3 * n * n * sizeof(double))) return 1;
  double* centre = memory;
  double* neighbour = memory + n * n;
  double* u = memory + 2 * n * n;

  assemble<<<n, n, 0, stream>>>(centre, neighbour, u);
  septa::Solver solver(septa::Executor::gpu(stream),
                       septa::StarStencil{{n, n, 1}, centre, {neighbour, neighbour}});
  const septa::SolverReport report = solver.solve(u, u);

  double middle = 0;
  cudaMemcpyAsync(&middle, u + n * n / 2, sizeof middle, cudaMemcpyDeviceToHost, stream);
  if (cudaStreamSynchronize(stream)) return 1;
  std::printf("u = %.7f in %d iterations\n", middle, report.iterations);
  return cudaFree(memory) || cudaStreamDestroy(stream);
}
