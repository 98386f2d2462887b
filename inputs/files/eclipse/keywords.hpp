#pragma once
// What Septa knows of each keyword. Names are in upper case.

#include <optional>
#include <string>
#include <string_view>

#include "inputs/words.hpp"

namespace septa::inputs::eclipse {

enum class Role {
  unknown,
  array,                  ///< a value for each cell of the box
  operation,              ///< EQUALS, COPY, MULTIPLY and their like
  unsupported_operation,  ///< each record changes an array that it names
  unsupported,            ///< may change any array
  dimensions,
  box,
  end_box,
  include,
  end_include,
  paths,
  title,
  skip,
  grid_section,
  other_section,
  end,      ///< nothing after it changes the model's initial arrays
  bare,     ///< ignored; it has no data
  record,   ///< ignored; it has one record
  records,  ///< ignored; its records end with an empty one
};

Role role_of(std::string_view keyword);

/// The arrays that an otherwise ignored keyword changes, as MINPV does ACTNUM.
Words side_effects_of(std::string_view keyword);

/// The value of the cells that no keyword sets; none for an array that must be given.
std::optional<double> default_value_of(std::string_view array);

std::string upper_case(std::string_view text);

}  // namespace septa::inputs::eclipse
