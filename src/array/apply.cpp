#include "array/apply.hpp"

#include <algorithm>
#include <optional>

#include "array/direct.hpp"
#include "array/facts.hpp"
#include "array/lazy.hpp"
#include "array/masked.hpp"
#include "array/pieces.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/shape.hpp"
#include "base/spare_shapes.hpp"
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

/// The operands, each looked up once.
class Inputs {
 public:
  struct Input {
    /// Null for a number.
    const View* view = nullptr;
    DType type = bool_;
  };

  Inputs(const Operands& operands, std::string_view operation) {
    for (const Operand* operand : operands) {
      if (operand == nullptr) break;
      const View* view = operand->array() != nullptr ? &View::of(*operand->array(), operation) : nullptr;
      inputs_[count_++] = {view, view != nullptr ? view->dtype : operand->scalar()->dtype()};
    }
  }
  std::span<const Input> all() const { return {inputs_.data(), count_}; }
  /// Whether the statement is likely to skip the recorder.
  bool are_hot() const {
    return std::ranges::any_of(all(), [](const Input& input) {
      return input.view != nullptr && input.view->size <= most_interpreted_elements &&
             direct::is_hot(*input.view->storage) && !input.view->storage->pending();
    });
  }

 private:
  std::array<Input, std::tuple_size_v<Operands>> inputs_;
  std::size_t count_ = 0;
};

/// NumPy 2's rule: a number changes the type of arrays only if it is of a higher category.
DType promoted(std::span<const Inputs::Input> inputs, Rule rule) {
  // int8 and uint8 each fit float16, though the int16 that holds both does not.
  const bool each_as_float = rule == Rule::inexact && std::ranges::all_of(inputs, &Inputs::Input::view);
  std::optional<DType> arrays, numbers;
  bool only_integers = true;
  for (const auto& [view, own] : inputs) {
    std::optional<DType>& so_far = view != nullptr ? arrays : numbers;
    const bool is_exact = Operator::category(own) <= 1;
    const DType type = each_as_float && is_exact ? result_type(own, float16) : own;
    so_far = so_far && *so_far != type ? result_type(*so_far, type) : type;
    only_integers = only_integers && is_exact;
  }
  if (!arrays || !numbers) return arrays ? *arrays : numbers.value();
  if (Operator::category(*numbers) <= Operator::category(*arrays) || (only_integers && *arrays != bool_))
    return *arrays;
  return result_type(*arrays, numbers->is_complex() && arrays->is_floating() ? complex64 : *numbers);
}

Shape shape_for(const Inputs& inputs, std::string_view operation) {
  Shape shape;
  for (const auto& [view, type] : inputs.all()) {
    if (view == nullptr || view->shape.empty() || view->shape == shape) continue;
    Shape wider = broadcast_shapes(shape, view->shape, operation);
    keep_spare(std::move(shape));
    shape = std::move(wider);
  }
  return shape;
}

Context* home_for(const Inputs& inputs, std::string_view operation) {
  Context* home = nullptr;
  for (const auto& [view, type] : inputs.all()) {
    Context* own = view != nullptr ? view->home() : nullptr;
    if (own != nullptr && home != nullptr && own != home) fail_mixed_devices(operation, *home, *own);
    if (own != nullptr) home = own;
  }
  for (const auto& [view, type] : inputs.all()) {
    if (home != nullptr && view != nullptr) view->storage->settle_on(*home);
  }
  return home;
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
  double value = 0;
  if (exponent.scalar() == nullptr || !encode(*exponent.scalar(), float64, &value)) return {};
  if (base.array() == nullptr || base.array()->dtype() != type) return {};
  if (value == 2) return square(*base.array());
  if (value == 0.5) return apply_operator(operators::half_power, {&base});
  if (value == -1) return reciprocal(*base.array());
  return {};
}

}  // namespace

Context* common_home(const Operands& operands, std::string_view operation) {
  return home_for(Inputs(operands, operation), operation);
}

Array apply_operator(const Operator& function, const Operands& operands, const View* target) {
  const std::string_view name = function.name;
  const auto given = std::span(operands).first(function.arity);
  if (std::ranges::any_of(given, is_selection)) [[unlikely]] {
    if (auto result = apply_under_mask(function, operands)) return *std::move(result);
  }
  const Inputs inputs(operands, name);
  const bool has_condition = function.rule == Rule::choice;
  const DType common = promoted(inputs.all().subspan(has_condition ? 1 : 0), function.rule);
  const bool gives_bool = function.rule == Rule::predicate || function.rule == Rule::logical;
  if ((gives_bool && common.width() > 1) || (has_condition && inputs.all()[0].type.width() > 1)) {
    fail("{}: there are no vectors of bool; use components()", name);
  }
  const DType working = working_type(function.rule, common);
  if (function.code_for(working).empty()) {
    fail("{} does not take {}; convert it with astype first", name, common.name());
  }

  Context* home = home_for(inputs, name);
  const DType type = supported_type(working, home);
  if (function.rule == Rule::predicate && function.arity == 2 && inputs.all()[0].type.is_integer()) {
    if (auto exact = compare_exactly(function, *given[0], *given[1])) return *std::move(exact);
  }
  if (&function == &operators::pow) {
    if (type.is_integer()) require_whole_power(*given[1]);
    if (auto simple = simple_power(*given[0], *given[1], type)) return *std::move(simple);
  }

  const auto wanted = [&](std::size_t index) {
    return has_condition && index == 0 ? bool_ : type.component();
  };
  const DType result = output_type(function.rule, type);
  const auto add_operands = [&](auto& statement) {
    for (std::size_t index = 0; index < given.size(); ++index) {
      if (const View* view = inputs.all()[index].view) {
        statement.read(*view, wanted(index));
      } else {
        statement.number(bytes_of(function, *given[index]->scalar(), wanted(index)), wanted(index));
      }
    }
  };
  if (target != nullptr && target->dtype != result) target = nullptr;
  if (inputs.are_hot() && function.row != Operator::not_in_table) {
    direct::RowStatement statement(&function, type);
    add_operands(statement);
    if (target != nullptr && statement.update(*target)) return {};
    if (Array made = target == nullptr ? statement.define(result, home) : Array();
        !View::is_empty_handle(made))
      return made;
  }

  Shape shape = shape_for(inputs, name);
  if (checked_size(shape, result) == 0) {
    for (std::size_t index = 0; index < given.size(); ++index) {
      if (const Scalar* number = given[index]->scalar()) bytes_of(function, *number, wanted(index));
    }
    return empty_array(result, shape, home);
  }
  Recording recording(ir::Statement::Kind::map, &function, shape, result.width(), name);
  add_operands(recording);
  if (target == nullptr || target->shape != shape) return recording.define(result, std::move(shape), home);
  target->require_distinct(name);
  recording.update(*home, *target);
  keep_spare(std::move(shape));
  return {};
}

}  // namespace kernlink
