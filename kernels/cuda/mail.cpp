#include "kernels/cuda/mail.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/backend.hpp"
#include "kernels/cuda/graph.hpp"

namespace septa::cuda {
namespace {

/// It fills from the start after each wait, so work that repeats has the same addresses each time.
struct PostOffice {
  static constexpr int capacity = 1 << 15;
  double* memory = static_cast<double*>(Cuda::allocate_host(capacity * sizeof(double)));
  int used = 0;
  std::vector<std::shared_ptr<Mail>> expected;
};

PostOffice*& post_office() {
  static PostOffice* office = nullptr;  // never destroyed: CUDA may unload first
  return office;
}

}  // namespace

std::shared_ptr<const Mail> Mail::expect(int count) {
  refuse_in_recording("sends a result to the host");
  if (count > PostOffice::capacity) throw std::logic_error("a result is too large for the mail");
  if (post_office() == nullptr) post_office() = new PostOffice;
  PostOffice& office = *post_office();
  if (office.used + count > PostOffice::capacity) Cuda::synchronize();
  auto mail = std::make_shared<Mail>();
  mail->address_ = office.memory + std::exchange(office.used, office.used + count);
  mail->values_.resize(count);
  office.expected.push_back(mail);
  return mail;
}

void Mail::deliver_all() {
  PostOffice* office = post_office();
  if (office == nullptr) return;
  for (const std::shared_ptr<Mail>& mail : office->expected)
    std::copy_n(std::exchange(mail->address_, nullptr), mail->values_.size(),
                mail->values_.begin());
  office->expected.clear();
  office->used = 0;
}

const std::vector<double>& Mail::read() const {
  if (address_ != nullptr) Cuda::synchronize();
  return values_;
}

}  // namespace septa::cuda
