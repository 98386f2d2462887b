#pragma once

#include <memory>
#include <string>

#include "grid/field_value.hpp"
#include "inputs/case.hpp"
#include "inputs/yaml/entry.hpp"

namespace septa::inputs {

/// Turns the text of an expression into a postfix program. muparser does the parsing.
class ExpressionCompiler {
 public:
  ExpressionCompiler();
  ExpressionCompiler(const ExpressionCompiler&) = delete;
  ExpressionCompiler& operator=(const ExpressionCompiler&) = delete;
  ~ExpressionCompiler();

  /// True for x, y, z, t, pi and the functions.
  static bool is_built_in(const std::string& name);

  /// True for letters, digits and underscores that do not start with a digit.
  static bool is_identifier(const std::string& name);

  void define_parameter(const std::string& name, double value);
  Words parameter_names() const;
  /// True once an expression has named this parameter.
  bool is_used(const std::string& parameter) const;
  /// Lets expressions name the scalars, those whose names are fit for it, then p and strain_rate.
  void define_scalars(const Words& names);
  /// Adds variables for those of these names that are free. Returns all variables, by number.
  std::map<int, std::string> define_variables(const Words& names);
  void define_variable(const std::string& name, int number);
  void define_field(const std::string& name, const FieldValue& value);
  bool is_defined(const std::string& name) const;

  FieldValue compile(const Entry& entry);
  /// As in Case.
  std::map<std::string, FieldValue> fields() const;
  const std::map<std::string, std::vector<NameUse>>& uses() const;

 private:
  class Parser;
  std::string explain_unknown(const std::string& name) const;

  std::unique_ptr<Parser> parser_;
};

}  // namespace septa::inputs
