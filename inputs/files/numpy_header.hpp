#pragma once
// The .npy format, versions 1 to 3, as the documentation of numpy.lib.format gives it.

#include <string>
#include <string_view>

#include "inputs/files/extents.hpp"

namespace septa::inputs {

struct NumpyHeader {
  using Decoder = double (*)(const char*);

  Extents extents;
  bool fortran_order = false;
  int item_size = 1;
  Decoder decode = nullptr;  ///< turns the bytes of one item into its value
  std::size_t data_start = 0;

  bool operator==(const NumpyHeader&) const = default;
};

bool is_numpy(std::string_view start);

/// `bytes` are the whole file, whose length is checked against the header.
NumpyHeader parse_numpy_header(std::string_view bytes, const std::string& file,
                               const Origin& origin);

}  // namespace septa::inputs
