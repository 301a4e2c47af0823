#include "array/apply.hpp"

#include <algorithm>
#include <optional>

#include "array/facts.hpp"
#include "array/lazy.hpp"
#include "array/masked.hpp"
#include "array/pieces.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"

namespace kernlink {
namespace {

DType type_of(const Operand& operand, std::string_view operation) {
  return operand.array() != nullptr ? View::of(*operand.array(), operation).dtype : operand.scalar()->dtype();
}

bool is_selection(const Operand* operand) {
  return operand->array() != nullptr && View::selection_of(*operand->array()) != nullptr;
}

/// NumPy 2's rule: a number changes the type of arrays only if it is of a higher category.
DType promoted(std::span<const Operand* const> operands, Rule rule, std::string_view operation) {
  // int8 and uint8 each fit float16, though the int16 that holds both does not.
  const bool each_as_float = rule == Rule::inexact && std::ranges::all_of(operands, &Operand::array);
  std::optional<DType> arrays, numbers;
  for (const Operand* operand : operands) {
    std::optional<DType>& so_far = operand->array() != nullptr ? arrays : numbers;
    const DType own = type_of(*operand, operation), type = each_as_float ? result_type(own, float16) : own;
    so_far = so_far && *so_far != type ? result_type(*so_far, type) : type;
  }
  if (!arrays || !numbers) return arrays ? *arrays : numbers.value();
  const bool only_integers = std::ranges::all_of(operands, [&](const Operand* operand) {
    return Operator::category(type_of(*operand, operation)) <= 1;
  });
  if (Operator::category(*numbers) <= Operator::category(*arrays) || (only_integers && *arrays != bool_))
    return *arrays;
  return result_type(*arrays, numbers->is_complex() && arrays->is_floating() ? complex64 : *numbers);
}

/// The type that the function computes in.
DType working_type(Rule rule, DType common) {
  const bool exact = Operator::category(common) <= 1;
  if (rule == Rule::logical) return bool_;
  if (rule == Rule::numeric && common == bool_) return int8;
  if (rule == Rule::inexact && exact) return result_type(common, float16);
  if (rule == Rule::quotient && exact) return float64.vector(common.width());
  if (rule == Rule::widest) return result_type(common, float64);
  return common;
}

DType output_type(Rule rule, DType working) {
  if (rule == Rule::predicate) return bool_;
  if (rule == Rule::counting) return uint8.vector(working.width());
  if (rule == Rule::paired) return working == float32 ? complex64 : complex128;
  if (rule == Rule::real_valued && working.is_complex()) return working == complex64 ? float32 : float64;
  return working;
}

ir::NumberBytes bytes_of(const Operator& function, const Scalar& number, DType type) {
  if (type == bool_)
    return *number_bytes(std::visit([]<class T>(T value) { return value != T{}; }, number.value()), bool_);
  if (const auto bytes = number_bytes(number, type)) return *bytes;
  if (function.rule != Rule::bounded) {
    fail<OverflowError>("{}: {} cannot hold the number {}; convert the array with astype first",
                        function.name, type.name(), scalar_text(number));
  }
  ir::NumberBytes bound{};
  std::visit([&](auto value) { convert(&value, number.dtype(), bound.data(), type, 1, {.clip = true}); },
             number.value());
  return bound;
}

/// Integers compare by value where no one type holds both: with a number past the array's range, and between
/// uint64 and a signed type. The odd operand then lies to one side of every value of the other, or is not
/// odd.
std::optional<Array> compare_exactly(const Operator& function, const Operand& a, const Operand& b) {
  const DType first = type_of(a, function.name), second = type_of(b, function.name);
  if (!first.is_integer() || !second.is_integer()) return {};
  const auto outcome = [&](bool first_is_less) {
    const bool holds_if_less = function.name.starts_with("less"),
               holds_if_greater = function.name.starts_with("greater");
    return &function == &operators::not_equal || (first_is_less ? holds_if_less : holds_if_greater);
  };
  if (a.array() != nullptr && b.array() != nullptr) {
    if (result_type(first, second).is_integer()) return {};
    const Array& signed_one = first == uint64 ? *b.array() : *a.array();
    const Operand left = a.array()->astype(uint64), right = b.array()->astype(uint64);
    return where(signed_one < 0, outcome(first != uint64), apply_operator(function, {&left, &right}));
  }
  const Array* array = a.array() != nullptr ? a.array() : b.array();
  const Scalar* number = a.array() != nullptr ? b.scalar() : a.scalar();
  if (array == nullptr || number_bytes(*number, array->dtype())) return {};
  const auto* value = std::get_if<std::int64_t>(&number->value());
  const bool result = outcome((value != nullptr && *value < 0) == (number == a.scalar()));
  return result ? equal(*array, *array) : not_equal(*array, *array);
}

/// The least of some signed integers, if that is negative. It may wait for the device.
std::int64_t least_or_zero(const Array& integers) {
  if (known_bounds(integers).low >= 0) return 0;
  const auto on_device = [&] {
    return reduced_lazily(integers, {0, integers.ndim()}, int64, {"pow", operators::minimum, 0})
        .item<std::int64_t>();
  };
  return Pieces::choose(false, on_device, [&] { return std::ranges::min(integers.get<std::int64_t>()); });
}

/// An integer to a negative power is a fraction.
void require_whole_power(const Operand& exponent) {
  std::int64_t least = 0;
  if (exponent.scalar() != nullptr) {
    encode(*exponent.scalar(), int64, &least);
  } else if (const Array& array = *exponent.array();
             array.dtype().is_signed_integer() && array.size() > 0 && !depends_on_stand_in(array)) {
    may_wait([&] { least = least_or_zero(array.dtype().width() > 1 ? array.components() : array); });
  }
  if (least < 0)
    fail("pow: an integer cannot be raised to the negative power {}; convert it with astype first", least);
}

/// Powers with an exact and quicker form, as in NumPy.
std::optional<Array> simple_power(const Operand& base, const Operand& exponent, DType type) {
  // Unlike `sqrt`, C99's `pow` takes -0 to 0 and -infinity to infinity.
  static constexpr Operator half_power{
      {"half_power", 1, {}}, Rule::same, {"", "", "a == -KL_INFINITY ? -a : sqrt(a) + 0", "kl_csqrt$(a)"}};
  double value = 0;
  if (exponent.scalar() == nullptr || !encode(*exponent.scalar(), float64, &value)) return {};
  if (base.array() == nullptr || base.array()->dtype() != type) return {};
  if (value == 2) return square(*base.array());
  if (value == 0.5) return apply_operator(half_power, {&base});
  if (value == -1) return reciprocal(*base.array());
  return {};
}

}  // namespace

Context* common_home(const Operands& operands, std::string_view operation) {
  Context* home = nullptr;
  for (const Operand* operand : operands) {
    if (operand == nullptr || operand->array() == nullptr) continue;
    Context* own = View::of(*operand->array(), operation).home();
    if (own != nullptr && home != nullptr && own != home) fail_mixed_devices(operation, *home, *own);
    if (own != nullptr) home = own;
  }
  for (const Operand* operand : operands) {
    if (home != nullptr && operand != nullptr && operand->array() != nullptr) {
      View::of(*operand->array(), operation).storage->settle_on(*home);
    }
  }
  return home;
}

Array apply_operator(const Operator& function, const Operands& operands) {
  const std::string_view name = function.name;
  const auto given = std::span(operands).first(function.arity);
  if (std::ranges::any_of(given, is_selection)) [[unlikely]] {
    if (auto result = apply_under_mask(function, operands)) return *std::move(result);
  }
  const bool has_condition = function.rule == Rule::choice;
  const DType common = promoted(given.subspan(has_condition ? 1 : 0), function.rule, name);
  const bool gives_bool = function.rule == Rule::predicate || function.rule == Rule::logical;
  if ((gives_bool && common.width() > 1) || (has_condition && type_of(*given[0], name).width() > 1)) {
    fail("{}: there are no vectors of bool; use components()", name);
  }
  Shape shape;
  for (const Operand* operand : given) {
    if (operand->array() == nullptr) continue;
    const Shape& own = View::of(*operand->array(), name).shape;
    if (own != shape) shape = broadcast_shapes(shape, own, name);
  }
  if (function.code_for(working_type(function.rule, common)).empty()) {
    fail("{} does not take {}; convert it with astype first", name, common.name());
  }

  Context* home = common_home(operands, name);
  const DType type = supported_type(working_type(function.rule, common), home);
  std::optional<Array> special;
  if (function.rule == Rule::predicate && function.arity == 2)
    special = compare_exactly(function, *given[0], *given[1]);
  if (&function == &operators::pow && type.is_integer()) require_whole_power(*given[1]);
  if (&function == &operators::pow) special = simple_power(*given[0], *given[1], type);
  if (special) return *special;

  std::array<ir::NumberBytes, 3> numbers{};
  const auto wanted = [&](std::size_t index) {
    return has_condition && index == 0 ? bool_ : type.component();
  };
  for (std::size_t index = 0; index < given.size(); ++index) {
    if (const Scalar* number = given[index]->scalar())
      numbers[index] = bytes_of(function, *number, wanted(index));
  }
  const DType result = output_type(function.rule, type);
  if (checked_size(shape, result) == 0) return empty_array(result, shape, home);
  Recording recording(ir::Statement::Kind::map, &function, shape, result.width(), name);
  for (std::size_t index = 0; index < given.size(); ++index) {
    if (const Array* array = given[index]->array()) {
      recording.read(View::of(*array, name), wanted(index));
    } else {
      recording.number(numbers[index], wanted(index));
    }
  }
  return recording.define(result, std::move(shape), home);
}

}  // namespace kernlink
