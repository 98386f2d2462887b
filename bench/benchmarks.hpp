#pragma once

#include "bench/harness.hpp"

namespace septa::bench {

template <class B>
class KernelBenchmarks {
 public:
  static double copy_bytes_per_second(const Options& options);
  static void product(const Options& options, const Table& table);
  static void tridiagonal(const Options& options, const Table& table);
  static void triangular(const Options& options, const Table& table);
  static void cg(const Options& options, const Table& table);
};

/// These run whole cases, as `septa run` does.
void spe10(const Options& options, const Table& table);
void spe10_fallbacks(const Options& options, const Table& table);
void poisson(const Options& options, const Table& table);
void log_normal(const Options& options, const Table& table);
void adi(const Options& options, const Table& table);

/// These start the program `septa` itself, and read its summary.
void taylor_green(const Options& options, const Table& table);
void channel(const Options& options, const Table& table);
void frames(const Options& options, const Table& table);

}  // namespace septa::bench
