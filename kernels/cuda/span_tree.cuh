#pragma once
// Cyclic reduction of the spans of several lines in shared memory, and their exchange among the
// blocks of a team.

#include <cstring>

#include "kernels/cuda/line_stage.cuh"
#include "kernels/tridiagonal_span.hpp"

namespace septa::cuda {

/// The X and Y of a span.
template <class T>
struct Ends {
  T x;
  T y;
};

/// Holds `count` consecutive spans for each of 2^log_width lines. Entry (span << log_width) + line
/// is first a span, and then the unknown that a join eliminated at its start.
template <class T>
struct SpanTree {
  union Entry {
    Span<T> span;
    Inner<T> inner;
  };

  Entry* entries;
  int log_width;
  int count;

  /// The gaps keep the strided accesses of narrow trees in different banks.
  SEPTA_HD static constexpr int padded(int entry) { return entry + (entry >> 3); }
  SEPTA_HD static constexpr int bytes(int entries) {
    return (padded(entries) * static_cast<int>(sizeof(Entry)) + 31) / 32 * 32;
  }
  __device__ Entry& operator[](int entry) const { return entries[padded(entry)]; }

  /// Leaves each line's whole span in its first entry. The whole block takes part.
  __device__ void reduce() const {
    const int thread = thread_now();
    const int line = thread & ((1 << log_width) - 1);
    const int end = count << log_width;
    __syncthreads();
#pragma unroll 1
    for (int apart = 1 << log_width, left = 2 * thread - line; apart < end;
         apart *= 2, left = 2 * left - line) {
      if (left + apart < end) {
        Span<T> joined = (*this)[left].span;
        const Span<T> right = (*this)[left + apart].span;
        (*this)[left + apart].inner = joined.join(right);
        (*this)[left].span = joined;
      }
      __syncthreads();
    }
  }
  /// The ends of a line that the tree holds whole.
  __device__ Ends<T> close(int line) const {
    const T first = Span<T>((*this)[line].span).close();
    return {first, first};
  }
  /// Narrows a line's ends to those of one span. Threads repeat each other's steps down the tree,
  /// bit for bit, which is quicker than sharing them through barriers.
  __device__ Ends<T> descend(Ends<T> ends, int line, int span) const {
#pragma unroll 1
    for (int half = 1 << (32 - __clz(count - 1)) >> 1; half > 0; half >>= 1) {
      const int middle = (span & -half) | half;
      if (middle >= count) continue;
      const T value = (*this)[(middle << log_width) + line].inner.value(ends.x, ends.y);
      ends = span < middle ? Ends<T>{ends.x, value} : Ends<T>{value, ends.y};
    }
    return ends;
  }
};

/// A team's messages on their way through global memory: the spans, and the number of its next
/// group. Each word carries the number of its round beside 32 bits of a message, so a reader needs
/// no fence, which would wait for the block's other traffic. Rounds start at 1 and alternate
/// between two halves: no block can be two rounds ahead.
template <class T>
struct Mailbox {
  using Word = unsigned long long;
  static constexpr int words = sizeof(Span<T>) / sizeof(unsigned);
  Word* memory;

  /// The words of 16 entries are interleaved, so that accesses coalesce. Groups' numbers and the
  /// count of leavers lie in the 16 words before them.
  SEPTA_HD static constexpr int size(int entries) {
    return 16 + (entries + 15) / 16 * 16 * 2 * words;
  }
  __device__ Word* word(unsigned round, int entry, int n) const {
    return memory + 16 + ((entry >> 4) * 2 + round % 2) * (16 * words) + (entry & 15) + 16 * n;
  }

  __device__ static void put(Word* word, unsigned round, unsigned bits) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(word), "l"(Word{round} << 32U | bits));
  }
  /// False if the word is not yet that of this round.
  __device__ static bool try_get(const Word* word, unsigned round, unsigned& bits) {
    Word read;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(read) : "l"(word));
    bits = static_cast<unsigned>(read);
    return read >> 32U == round;
  }

  __device__ void send(unsigned round, int entry, const Span<T>& span) const {
    unsigned bits[words];
    memcpy(bits, &span, sizeof span);
#pragma unroll
    for (int n = 0; n < words; ++n) put(word(round, entry, n), round, bits[n]);
  }
  __device__ Span<T> receive(unsigned round, int entry) const {
    unsigned bits[words];
    for (bool complete = false; !complete;) {
      complete = true;
#pragma unroll
      for (int n = 0; n < words; ++n) complete &= try_get(word(round, entry, n), round, bits[n]);
    }
    Span<T> span;
    memcpy(&span, bits, sizeof span);
    return span;
  }

  /// Counts the members that are done. The last of them clears the mailbox for the next kernel.
  __device__ unsigned* leavers() const { return reinterpret_cast<unsigned*>(memory + 2); }
  __device__ void clear(int entries) const {
    for (int n = threadIdx.x; n < size(entries); n += blockDim.x) memory[n] = 0;
  }

  __device__ void announce(unsigned round, int group) const {
    put(memory + round % 2, round, group);
  }
  __device__ int announced(unsigned round) const {
    unsigned group;
    while (!try_get(memory + round % 2, round, group)) {
    }
    return static_cast<int>(group);
  }
};

}  // namespace septa::cuda
