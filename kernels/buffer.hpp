#pragma once

#include <utility>
#include <vector>

#include "kernels/backend.hpp"
#include "kernels/box.hpp"

namespace septa {

/// An array in the back end's memory, zero at first.
template <class B, class T = double>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index count) : size_(count) {
    if (count > 0) data_ = static_cast<T*>(B::allocate(bytes()));
  }
  explicit Buffer(const std::vector<T>& values) : Buffer(static_cast<Index>(values.size())) {
    if (!empty()) B::upload(data_, values.data(), bytes());
  }
  Buffer(Buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (data_ != nullptr) B::release(data_, bytes());
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  Index size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t bytes() const { return static_cast<std::size_t>(size_) * sizeof(T); }

  /// Allocates on first use, so that arrays a run never needs cost nothing.
  T* ensure(Index count) {
    if (size_ < count) *this = Buffer(count);
    return data_;
  }
  void zero() {
    if (!empty()) B::fill_bytes(data_, 0, bytes());
  }
  void copy_from(const T* source) { B::copy(data_, source, bytes()); }

  T read(Index position) const {
    T value{};
    B::download(&value, data_ + position, sizeof(T));
    return value;
  }
  void write(Index position, const T& value) { B::upload(data_ + position, &value, sizeof(T)); }
  std::vector<T> to_host() const {
    std::vector<T> values(static_cast<std::size_t>(size_));
    if (!empty()) B::download(values.data(), data_, bytes());
    return values;
  }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
};

}  // namespace septa
