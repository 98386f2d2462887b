#pragma once

#include "inputs/values/value_reader.hpp"

namespace septa::inputs {

/// Gives a grid, whose last axis has its count of cells so far, its layers. Expressions may then
/// name `layer`.
void read_layers(const Entry& entry, ValueReader& values, Grid& grid, std::optional<Grid> written);

/// `active`, less the columns that the layers lack.
FieldValue within_layers(const Grid& grid, const FieldValue& active);

/// Lets expressions name a field that the key of `entry` brings with it.
void define_given_field(const Entry& entry, const std::string& name, const FieldValue& value,
                        ValueReader& values);

}  // namespace septa::inputs
