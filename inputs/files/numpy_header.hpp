#pragma once
// The .npy format, versions 1 to 3, as the documentation of numpy.lib.format gives it.

#include <string>
#include <string_view>

#include "inputs/files/byte_source.hpp"
#include "inputs/files/extents.hpp"

namespace septa::inputs {

struct NumpyHeader {
  using Decoder = double (*)(const char*);

  Extents extents;
  bool fortran_order = false;
  int item_size = 1;
  Decoder decode = nullptr;  ///< turns the bytes of one item into its value
  std::size_t data_start = 0;
};

bool is_numpy(std::string_view start);

/// Also checks the length of the whole against the header.
NumpyHeader read_numpy_header(const ByteSource& source);

}  // namespace septa::inputs
