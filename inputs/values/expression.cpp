#include "inputs/values/expression.hpp"

#include <fmt/format.h>
#include <muParserBase.h>

#include <algorithm>
#include <numbers>

#include "grid/program.hpp"

namespace septa::inputs {
namespace {

struct Symbol {
  const char* name;
  Op op;
};

constexpr auto coordinates =
    std::to_array<Symbol>({{"x", Op::x}, {"y", Op::y}, {"z", Op::z}, {"t", Op::t}});

constexpr auto functions = std::to_array<Symbol>(
    {{"abs", Op::abs},     {"sign", Op::sign},   {"sqrt", Op::sqrt},   {"exp", Op::exp},
     {"log", Op::log},     {"ln", Op::log},      {"log2", Op::log2},   {"log10", Op::log10},
     {"sin", Op::sin},     {"cos", Op::cos},     {"tan", Op::tan},     {"asin", Op::asin},
     {"acos", Op::acos},   {"atan", Op::atan},   {"sinh", Op::sinh},   {"cosh", Op::cosh},
     {"tanh", Op::tanh},   {"asinh", Op::asinh}, {"acosh", Op::acosh}, {"atanh", Op::atanh},
     {"erf", Op::erf},     {"erfc", Op::erfc},   {"floor", Op::floor}, {"ceil", Op::ceil},
     {"rint", Op::rint},   {"noise", Op::noise}, {"min", Op::min},     {"max", Op::max},
     {"atan2", Op::atan2}, {"mod", Op::mod},     {"pow", Op::power}});

/// In the order of muparser's codes, from cmLE to cmLOR.
constexpr std::array operators{Op::less_equal, Op::greater_equal, Op::not_equal, Op::equal,
                               Op::less,       Op::greater,       Op::add,       Op::subtract,
                               Op::multiply,   Op::divide,        Op::power,     Op::logical_and,
                               Op::logical_or};
static_assert(mu::cmLE == 0 && mu::cmLOR == operators.size() - 1);

constexpr const char* name_characters =
    "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

Words built_in_names() {
  Words names{"pi"};
  for (const Symbol& symbol : coordinates) names.emplace_back(symbol.name);
  for (const Symbol& symbol : functions) names.emplace_back(symbol.name);
  return names;
}

/// muparser's hook for literals. A sign is left to the operators, so that -2^2 is -4.
int read_literal(const char* text, int* position, double* value) {
  const std::string_view rest(text);
  if (rest.empty() || !(is_digit(rest[0]) || rest[0] == '.')) return 0;
  // Letters are taken along, so that 1.5abc fails as a whole.
  std::size_t end = 1;
  for (; end < rest.size(); ++end) {
    const char c = rest[end];
    const bool after_exponent = std::string_view("eEdD").find(rest[end - 1]) != std::string::npos;
    if (!(is_digit(c) || is_letter(c) || c == '.' || (after_exponent && (c == '+' || c == '-'))))
      break;
  }
  const auto number = parse_literal(rest.substr(0, end));
  if (!number) return 0;
  *position += static_cast<int>(end);
  *value = *number;
  return 1;
}

constexpr const char* no_negation =
    "there is no operator for 'not'. For the opposite of a condition, write (condition) == 0.";

/// Habits from other languages, which muparser would misread or explain badly.
void refuse_foreign_syntax(const Entry& entry, const std::string& text) {
  if (text.find("**") != std::string::npos) entry.reject("a power is written with ^, as in x^2.");
  int depth = 0;
  for (std::size_t n = 0; n < text.size(); ++n) {
    depth += static_cast<int>(text[n] == '(') - static_cast<int>(text[n] == ')');
    if (text[n] == ',' && depth == 0)
      entry.reject(
          "a comma only separates the arguments of a function. Write a decimal point, as "
          "in 1234.5, or a list in [ ].");
    if (text[n] == '!' && text[n + 1] != '=') entry.reject(no_negation);
    if (text[n] != '=') continue;
    const bool ends_comparison =
        n > 0 && std::string_view("<>!=").find(text[n - 1]) != std::string::npos;
    if (!ends_comparison && text[n + 1] != '=')
      entry.reject("an expression cannot assign. To compare, write ==, <= or >=.");
  }
}

bool is_comparison(Op op) { return op >= Op::less && op <= Op::not_equal; }

bool jumps(Op op) {
  return op >= Op::less || op == Op::sign || op == Op::floor || op == Op::ceil || op == Op::rint ||
         op == Op::mod || op == Op::noise;
}

/// Replays muparser's bytecode on a stack of programs instead of numbers.
class Translation {
 public:
  void push(FieldValue value) { stack_.push_back({std::move(value), false, uses_.size()}); }
  /// The same for the value of a parameter or a field.
  void push(FieldValue value, const std::string& name) {
    push(std::move(value));
    uses_.emplace_back(name, false);
  }
  /// Those names, and whether the result jumps with each.
  const std::vector<std::pair<std::string, bool>>& uses() const { return uses_; }

  void apply(Op op) {
    const std::size_t first_use = from_top(operand_count(op) - 1).first_use;
    if (jumps(op)) mark_jumps(first_use, uses_.size());
    std::vector<FieldValue> operands(operand_count(op));
    for (int n = operand_count(op) - 1; n >= 0; --n) operands[n] = pop();
    stack_.push_back({combine(op, std::move(operands)), is_comparison(op), first_use});
  }

  /// Both branches of a ? b : c are on the stack by its end.
  void end_branches() {
    const std::size_t first_use = from_top(2).first_use;
    mark_jumps(first_use, from_top(1).first_use);
    FieldValue fallback = pop();
    FieldValue value = pop();
    push(select(pop(), std::move(value), std::move(fallback)));
    stack_.back().first_use = first_use;
  }

  /// 0 < x < 1 would compare the 0 or 1 of the first test with 1.
  bool would_chain(Op op) const {
    return op >= Op::less && op <= Op::greater_equal && from_top(1).is_comparison;
  }

  std::size_t size() const { return stack_.size(); }

  FieldValue pop() {
    FieldValue value = std::move(stack_.at(stack_.size() - 1).value);
    stack_.pop_back();
    return value;
  }

 private:
  struct Operand {
    FieldValue value;
    bool is_comparison;
    std::size_t first_use;
  };

  const Operand& from_top(int depth) const { return stack_.at(stack_.size() - 1 - depth); }
  void mark_jumps(std::size_t first, std::size_t end) {
    for (; first < end; ++first) uses_[first].second = true;
  }

  std::vector<Operand> stack_;
  std::vector<std::pair<std::string, bool>> uses_;
};

}  // namespace

/// muparser with our own names and literals. Its callbacks compute nothing that is kept: they are
/// there to be recognised in the bytecode.
class ExpressionCompiler::Parser final : public mu::ParserBase {
 public:
  struct Variable {
    double value = 0;
    Op op = Op::constant;
    int slot = 0;
    std::optional<FieldValue> field{};
  };

  Parser() {
    AddValIdent(read_literal);
    Init();
    EnableOptimizer(false);
    for (const Symbol& symbol : coordinates) define(symbol.name, {0, symbol.op});
  }

  void define(const std::string& name, const Variable& variable) {
    Variable& stored = variables[name] = variable;
    by_address_[&stored.value] = name;
    DefineVar(name, &stored.value);
  }

  FieldValue translate(const Entry& entry, const std::string& text) {
    SetExpr(text);
    Eval();  // the first evaluation is what compiles it
    Translation program;
    for (const mu::SToken* token = GetByteCode().GetBase(); token->Cmd != mu::cmEND; ++token) {
      if (token->Cmd <= mu::cmLOR) {
        if (program.would_chain(operators[token->Cmd]))
          entry.reject("comparisons cannot be chained. Write a < x && x < b.");
        program.apply(operators[token->Cmd]);
      } else if (token->Cmd == mu::cmVAL) {
        program.push(token->Val.data2);
      } else if (token->Cmd == mu::cmVAR) {
        load(by_address_.at(token->Val.ptr), program);
      } else if (token->Cmd == mu::cmFUNC) {
        call(*token, program);
      } else if (token->Cmd == mu::cmENDIF) {
        program.end_branches();
      } else if (token->Cmd != mu::cmIF && token->Cmd != mu::cmELSE) {
        entry.reject("is not an expression that gives a number.");
      }
    }
    if (program.size() != 1) entry.reject("must give one number. Remove the extra comma.");
    for (const auto& [name, has_jump] : program.uses())
      uses[name].push_back({entry.origin().key, has_jump});
    return program.pop();
  }

  std::map<std::string, Variable> variables;
  std::map<std::string, std::vector<NameUse>> uses;

 private:
  void InitCharSets() override {
    DefineNameChars(name_characters);
    DefineOprtChars("+-*^/?<>=!&|");
    DefineInfixOprtChars("+-");
  }

  void InitConst() override { DefineConst("pi", std::numbers::pi); }

  void InitOprt() override {
    DefineInfixOprt("-", [](double a) { return -a; });
    DefineInfixOprt("+", [](double a) { return a; });
  }

  void InitFun() override {
    static auto copies = functions;  // muparser takes user data as a pointer to non-const
    for (Symbol& function : copies) {
      if (function.op == Op::min || function.op == Op::max)
        DefineFunUserData(
            function.name, +[](void*, const double*, int) { return 0.0; }, &function);
      else if (operand_count(function.op) == 2)
        DefineFunUserData(
            function.name, +[](void*, double, double) { return 0.0; }, &function);
      else
        DefineFunUserData(
            function.name, +[](void*, double) { return 0.0; }, &function);
    }
  }

  void load(const std::string& name, Translation& program) const {
    const Variable& variable = variables.at(name);
    if (variable.field) return program.push(*variable.field, name);
    FieldValue value;
    value.code = {{variable.op, variable.slot, variable.value}};
    variable.op == Op::constant ? program.push(value, name) : program.push(value);
  }

  static void call(const mu::SToken& token, Translation& program) {
    const auto* function = static_cast<const Symbol*>(token.Fun.cb._pUserData);
    if (function == nullptr) {  // a sign
      if (token.Fun.cb.call_fun<1>(1.0) < 0) program.apply(Op::negate);
      return;
    }
    // For min and max, argc is minus the number of arguments.
    const int applications = token.Fun.argc < 0 ? -token.Fun.argc - 1 : 1;
    for (int n = 0; n < applications; ++n) program.apply(function->op);
  }

  std::map<const double*, std::string> by_address_;
};

ExpressionCompiler::ExpressionCompiler() : parser_(std::make_unique<Parser>()) {}
ExpressionCompiler::~ExpressionCompiler() = default;

bool ExpressionCompiler::is_built_in(const std::string& name) {
  const Words names = built_in_names();
  return std::find(names.begin(), names.end(), name) != names.end();
}

void ExpressionCompiler::define_parameter(const std::string& name, double value) {
  parser_->define(name, {value});
}

bool ExpressionCompiler::is_identifier(const std::string& name) {
  return !name.empty() && !is_digit(name[0]) &&
         name.find_first_not_of(name_characters) == std::string::npos;
}

void ExpressionCompiler::define_scalars(const Words& names) {
  for (int n = 0; n < std::ssize(names); ++n)
    if (is_identifier(names[n])) parser_->define(names[n], {0, Op::scalar, n});
  for (auto number = static_cast<int>(names.size()); const char* name : {"p", "strain_rate"}) {
    if (!is_defined(name)) parser_->define(name, {0, Op::scalar, number});
    ++number;
  }
}

std::map<int, std::string> ExpressionCompiler::define_variables(const Words& names) {
  std::map<int, std::string> all;
  for (const auto& [name, variable] : parser_->variables)
    if (variable.op == Op::scalar) all[variable.slot] = name;
  for (const std::string& name : names) {
    if (!is_identifier(name) || is_defined(name)) continue;
    const int number = all.empty() ? 0 : all.rbegin()->first + 1;
    define_variable(all[number] = name, number);
  }
  return all;
}

void ExpressionCompiler::define_variable(const std::string& name, int number) {
  parser_->define(name, {0, Op::scalar, number});
}

void ExpressionCompiler::define_field(const std::string& name, const FieldValue& value) {
  parser_->define(name, {0, Op::cell_data, 0, value});
}

bool ExpressionCompiler::is_defined(const std::string& name) const {
  return parser_->variables.contains(name);
}

Words ExpressionCompiler::parameter_names() const {
  Words names;
  for (const auto& [name, variable] : parser_->variables)
    if (variable.op == Op::constant) names.push_back(name);
  return names;
}

bool ExpressionCompiler::is_used(const std::string& parameter) const {
  return parser_->uses.contains(parameter);
}

std::map<std::string, FieldValue> ExpressionCompiler::fields() const {
  std::map<std::string, FieldValue> found;
  for (const auto& [name, variable] : parser_->variables)
    if (variable.field) found[name] = *variable.field;
  return found;
}

const std::map<std::string, std::vector<NameUse>>& ExpressionCompiler::uses() const {
  return parser_->uses;
}

std::string ExpressionCompiler::explain_unknown(const std::string& name) const {
  if (is_digit(name[0]) || name[0] == '.')
    return fmt::format("'{}' is not a number. Leave units out, and write * to multiply.", name);
  if (name == "and" || name == "or") return "conditions are joined with && and ||.";
  if (lower_case(name) == "not") return no_negation;
  if (is_built_in(name))
    return fmt::format("{0} is a function. Write {0}(...), with no blank.", name);
  Words known = built_in_names();
  for (const auto& variable : parser_->variables) known.push_back(variable.first);
  return fmt::format(
      "'{}' is not a coordinate, a function, a parameter, a field or a scalar.{} Define a name "
      "under parameters or fields, above any other there that uses it.",
      name, suggest(name, known));
}

FieldValue ExpressionCompiler::compile(const Entry& entry) {
  std::string text(trim(entry.text("a number or an expression")));
  if (const auto number = parse_literal(text)) return *number;
  if (find_word(text, {".nan", ".inf", "+.inf", "-.inf"})) entry.reject("must be a finite number.");
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == '\n' || c == '\t'; }, ' ');
  refuse_foreign_syntax(entry, text);
  try {
    return parser_->translate(entry, text);
  } catch (const mu::ParserError& error) {
    if (error.GetCode() == mu::ecUNASSIGNABLE_TOKEN) {
      const std::string rest = text.substr(std::min<std::size_t>(error.GetPos(), text.size()));
      const std::size_t length = rest.find_first_not_of(std::string(name_characters) + '.');
      if (!rest.empty() && length > 0) entry.reject(explain_unknown(rest.substr(0, length)));
    }
    std::string cause = error.GetMsg();
    if (cause.ends_with('.')) cause.pop_back();
    entry.reject(
        fmt::format("is not a valid expression: {}. Check the operators and brackets, and "
                    "inside [ ] or {{ }} put quotes around an expression with a comma.",
                    abridge(cause)));
  }
}

}  // namespace septa::inputs
