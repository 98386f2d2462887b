#pragma once

#include "bench/harness.hpp"

namespace septa::bench {

/// Set-up plus CG with FSAI, fsai+ic0 and IC(0), beside cuSPARSE's IC(0).
template <class B>
void fsai_cg(const Options& options, const Table& table);

/// The time that each way of choosing FSAI's kernel loses, on families that training never saw.
/// If SEPTA_FSAI_TIMINGS names a file, the training families are timed too, and all is written
/// there for scripts/train_fsai_choice.py.
template <class B>
void fsai_choice(const Options& options, const Table& table);

}  // namespace septa::bench
