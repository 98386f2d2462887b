#pragma once
// Lets a host program stop a long solve.

#include <exception>
#include <functional>
#include <utility>

namespace septa {

/// What was under way is left half done, and must be thrown away.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

/// While this lives, the iterations of its thread keep asking whether to stop. One rank only.
class InterruptionScope {
 public:
  explicit InterruptionScope(std::function<bool()> stops)
      : stops_(std::move(stops)), outer_(std::exchange(innermost(), this)) {}
  ~InterruptionScope() { innermost() = outer_; }
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;

  /// Throws Interrupted if the answer is yes.
  static void ask() {
    if (innermost() != nullptr && innermost()->stops_()) throw Interrupted();
  }

 private:
  static const InterruptionScope*& innermost() {
    thread_local const InterruptionScope* scope = nullptr;
    return scope;
  }

  std::function<bool()> stops_;
  const InterruptionScope* outer_;
};

}  // namespace septa
