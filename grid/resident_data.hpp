#pragma once

#include "grid/field_value.hpp"

namespace septa {

/// Cell data that lies in the back end's memory already, x fastest over the whole grid. Samplers
/// read it in place, and even the sliver of a layer has a value of its own.
class ResidentData final : public CellData {
 public:
  using Copy = void (*)(void*, const void*, std::size_t);

  ResidentData(Int3 shape, const double* values, Copy download)
      : whole_{{}, shape}, values_(values), download_(download) {}

  const double* values() const { return values_; }
  Int3 shape() const override { return whole_.end; }
  std::vector<double> read(const Box& box) const override {
    std::vector<double> copy(box.size());
    for (Int3 row = box.begin; row[2] < box.end[2]; ++row[2])
      for (row[1] = box.begin[1]; row[1] < box.end[1]; ++row[1])
        download_(&copy[box.packed_index(row)], values_ + whole_.packed_index(row),
                  box.extent(0) * sizeof(double));
    return copy;
  }
  std::string describe(Int3 /*cell*/) const override { return "a perturbation"; }

 private:
  Box whole_;
  const double* values_;
  Copy download_;
};

}  // namespace septa
