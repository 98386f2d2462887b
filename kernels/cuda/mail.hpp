#pragma once

#include <memory>
#include <vector>

namespace septa::cuda {

/// A few values that a kernel writes to host memory. The next wait for the device delivers them.
class Mail {
 public:
  /// The kernel must be queued before anything waits.
  static std::shared_ptr<const Mail> expect(int count);
  /// The back end calls this after each wait.
  static void deliver_all();

  double* address() const { return address_; }
  /// Waits if the values have not been delivered.
  const std::vector<double>& read() const;

 private:
  double* address_ = nullptr;  ///< null once delivered
  std::vector<double> values_;
};

}  // namespace septa::cuda
