#pragma once

#include <algorithm>
#include <map>

#include "kernels/error.hpp"
#include "solver/problem/archive.hpp"

namespace septa {

/// A checkpoint of one rank, in the host's memory.
class MemoryArchive final : public Archive {
 public:
  /// It saves until this is called.
  void rewind() { is_loading_ = true; }

  bool is_loading() const override { return is_loading_; }
  bool has(const std::string& path) const override {
    const auto inner = entries_.lower_bound(path + '/');
    return entries_.contains(path) ||
           (inner != entries_.end() && inner->first.starts_with(path + '/'));
  }
  void numbers(const std::string& path, std::vector<double>& values) override {
    is_loading_ ? values = entries_.at(path).numbers : entries_[path].numbers = values;
  }
  void text(const std::string& path, std::string& value) override {
    is_loading_ ? value = entries_.at(path).text : entries_[path].text = value;
  }
  void array(const std::string& path, const ArrayPart& part, double* values) override {
    const Index count = part.box.size() * part.components;
    std::vector<double>& kept = entries_[path].numbers;
    if (!is_loading_) return kept.assign(values, values + count);
    if (std::ssize(kept) != count) throw InputError("its " + path + " has another shape");
    std::ranges::copy(kept, values);
  }

 private:
  struct Entry {
    std::vector<double> numbers;
    std::string text;
  };
  std::map<std::string, Entry> entries_;
  bool is_loading_ = false;
};

}  // namespace septa
