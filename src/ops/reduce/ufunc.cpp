#include "kernlink/ufunc.hpp"

#include <cmath>

#include "ops/arrange/selection.hpp"
#include "ops/builtin.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/reduce.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink::ufunc {
namespace {

const Operator& function_named(std::string_view name) {
  const Operator* function = find_operator(name);
  if (function == nullptr) fail("there is no element-wise function `{}`", name);
  return *function;
}

const Operator& binary_function(std::string_view name, std::string_view method) {
  const Operator& function = function_named(name);
  if (function.arity != 2) fail("{}.{}: only a function of two operands has this method", name, method);
  return function;
}

/// What changes no value of `type`, for the functions whose operands may be taken in any order.
std::optional<double> identity_of(const Operator& function, DType type) {
  if (among(function.name, "add bitwise_or bitwise_xor gcd hypot logical_or logical_xor")) return 0;
  if (among(function.name, "multiply lcm logical_and")) return 1;
  if (function.name == "bitwise_and") return type.is_signed_integer() ? -1 : 0x1p64;
  if (among(function.name, "fmax fmin") && type.is_floating()) return NAN;
  if (among(function.name, "fmax maximum logaddexp logaddexp2")) return -INFINITY;
  if (among(function.name, "fmin minimum")) return INFINITY;
  return {};
}

/// The type in which `function` combines the elements of `array`.
DType combining_type(const Operator& function, const Array& array, const std::optional<DType>& asked) {
  require_numbers(array, function.name);
  if (among(function.name, "add multiply")) return total_type(array, asked, function.name);
  const Array nothing = zeros({0}, beside(array, asked.value_or(array.dtype())));
  const DType type = detail::call(function.name, std::array<Operand, 2>{nothing, nothing}).dtype();
  if (function.rule == Rule::predicate && nothing.dtype() != bool_)
    fail("{} gives bool, so it cannot combine elements of {}", function.name, nothing.dtype().name());
  return type;
}

/// Combines each segment of an axis from first to last, or with `running` gives each value on the way.
Array in_order(const Operator& function, const Array& array, int axis, DType type, const Array& starts,
               const Array& ends, bool running) {
  const Shape shape = running ? array.shape() : with_extent(array.shape(), axis, starts.size());
  Context& context = settled_home(std::array{array, starts, ends}, function.name);
  if (checked_size(shape, type) == 0) return zeros(shape, {type, context.device()});
  const Lines lines = Course(array, axis, function.name).lines;
  const int group = context.work_shape().group;
  const std::int64_t width = group == 1 && lines.inner >= 8 ? 512 : 1,
                     blocks = divided_up(lines.inner, width);
  const std::int64_t span =
      group > 1 ? group : divided_up(16384 * starts.size(), lines.length * std::min(width, lines.inner));
  struct {
    std::int64_t count, span, length, inner, segments, blocks;
  } const arguments{
      lines.outer * starts.size() * blocks, span, lines.length, lines.inner, starts.size(), blocks};
  const Array result = View::fresh(working_type_of(type), shape, &context);
  Builtin(context, function.name, "ops/reduce/in_order.kl", group)
      .input(array, result.dtype(), 1, {&function})
      .define("RUNNING", running)
      .define("WIDTH", width)
      .launch(divided_up(arguments.count, arguments.span),
              {{result, Access::overwrite}, {addressable(context, starts)}, {addressable(context, ends)}},
              arguments);
  return as_type(result, type);
}

Array whole_lines_in_order(const Operator& function, const Array& array, int axis, DType type, bool running) {
  return in_order(function, array, axis, type, zeros({1}, {int64}), full({1}, array.shape()[axis]), running);
}

/// A function of one operand is applied in rounds, to the elements that are named so often.
void apply_at(std::string_view function, const Array& array, const std::vector<Pick>& indices) {
  const Array times = zeros(array.shape(), beside(array, int64));
  at("add", times, indices, 1);
  for (auto round = max(times, {.initial = 0}).item<std::int64_t>(); round > 0; --round)
    call(function, {array}, {.out = array, .where = times >= round});
}

}  // namespace

Array call(std::string_view function, const std::vector<Operand>& operands, const CallOptions& options) {
  const Rule rule = function_named(function).rule;
  std::vector<Operand> inputs = operands;
  const bool names_only_result = rule == Rule::predicate || rule == Rule::logical ||
                                 (rule == Rule::real_valued && common_type(operands).is_complex());
  for (Operand& input : inputs) {
    if (!options.dtype || names_only_result) break;
    require_casting(
        input.array() != nullptr ? input.array()->dtype() : result_type(*options.dtype, *input.scalar()),
        *options.dtype, options.casting, function);
    input = as_assigned(input, *options.dtype);
  }
  Array result = detail::call(function, inputs);
  if (options.dtype) result = as_type(result, *options.dtype);
  if (!options.out) return options.where ? where(*options.where, result, false) : result;
  require_casting(result.dtype(), options.out->dtype(), options.casting, function);
  if (!stretches(result.shape(), options.out->shape())) {
    fail("{}: a result of shape {} does not fit `out`, of shape {}", function, shape_text(result.shape()),
         shape_text(options.out->shape()));
  }
  copyto(*options.out, std::exchange(result, {}), {Casting::unsafe, options.where});
  return *options.out;
}

Array reduce(std::string_view function, const Array& array, const ReduceOptions& options) {
  const Operator& combine = binary_function(function, "reduce");
  const DType type = combining_type(combine, array, options.dtype);
  // As in NumPy, an array with no axes has nothing to reduce along the default one.
  const Axes axes = array.ndim() > 0 ? options.axis.value_or(Axes()) : Axes();
  if (&combine == &operators::multiply)
    return prod(array, {axes, options.keepdims, type, options.initial, options.where});
  if (const auto identity = identity_of(combine, type)) {
    std::optional<Scalar> initial = options.initial;
    if (!initial && function.starts_with("logaddexp")) initial = *identity;
    return reduced_by(array, {axes, options.keepdims, initial, options.where}, type,
                      {combine.name, combine, *identity});
  }
  const std::vector<int> along = resolve_axes(axes, array.shape(), function);
  if (along.empty()) return array.astype(type);
  if (along.size() > 1 || options.where)
    fail("{}.reduce depends on the order, so it takes one axis and no `where`", function);
  const int axis = along[0];
  Array lines = as_type(array, type);
  if (options.initial)
    lines = concat({full(with_extent(lines.shape(), axis, 1), *options.initial, {type}), lines}, {axis});
  if (lines.shape()[axis] == 0) fail("{}.reduce: the axis is empty, and there is no `initial`", function);
  const Array totals = whole_lines_in_order(combine, lines, axis, type, false);
  return options.keepdims ? totals : squeeze(totals, axis);
}

Array accumulate(std::string_view function, const Array& array, const AlongOptions& options) {
  const Operator& combine = binary_function(function, "accumulate");
  const DType type = combining_type(combine, array, options.dtype);
  const Course course(array, options.axis, function);
  if (&combine == &operators::multiply) return cumprod(array, {options.axis, type});
  if (array.size() == 0) return array.astype(type);
  if (identity_of(combine, type)) return scanned(array, course, type, {&combine}, false, combine.name);
  return whole_lines_in_order(combine, array, course.axis, type, true);
}

Array reduceat(std::string_view function, const Array& array, const Array& indices,
               const AlongOptions& options) {
  const Operator& combine = binary_function(function, "reduceat");
  const int axis = resolve_axis(options.axis, array.shape(), function);
  const std::int64_t length = array.shape()[axis];
  require_row(indices, "indices", "reduceat");
  if (indices.size() > 0) require_casting(indices.dtype(), int64, Casting::same_kind, "reduceat");
  const Array starts = indices.astype(int64);
  if (any(starts < 0 || starts >= length).item<bool>())
    fail<IndexError>("{}.reduceat: an index is outside axis {} of shape {}", function, axis,
                     shape_text(array.shape()));
  const Array ends = concat({starts, full({1}, length)}).slice(Slice{1});
  return in_order(combine, array, axis, combining_type(combine, array, options.dtype), starts, ends, false);
}

Array outer(std::string_view function, const Array& a, const Array& b, const CallOptions& options) {
  Shape shape = a.shape();
  shape.resize(shape.size() + b.ndim(), 1);
  return call(binary_function(function, "outer").name, {a.reshape(shape), b}, options);
}

void at(std::string_view function, const Array& a, const std::vector<Pick>& indices,
        const std::optional<Operand>& b) {
  const Operator& combine = function_named(function);
  if (combine.arity != (b ? 2 : 1))
    fail("{}.at takes {} after the indices", function, combine.arity == 2 ? "one more operand" : "nothing");
  if (!b) return apply_at(function, a, indices);
  require_numbers(a, function);
  detail::require_distinct(a, function);
  const auto is_array = [](const Pick& pick) { return std::holds_alternative<Array>(pick); };
  if (std::ranges::none_of(indices, is_array)) return detail::update(gather(a, indices), function, *b);
  if (a.dtype() == float16) {
    const Array wide = a.astype(float32);
    at(function, wide, indices, b);
    return a.assign(wide);
  }
  const Array nothing = zeros({0}, beside(a, a.dtype()));
  const Operand other = b->array() != nullptr ? Operand(zeros({0}, {b->array()->dtype()})) : *b;
  const DType result = detail::call(function, std::array<Operand, 2>{nothing, other}).dtype();
  if (Operator::category(result) > Operator::category(a.dtype()) || combine.code_for(a.dtype()).empty())
    fail("{}.at: the result is {}, which cannot be written into {}", function, result.name(),
         a.dtype().name());
  // An integer has no negative power, which this call checks.
  if (&combine == &operators::pow && a.dtype().is_integer()) (void)pow(ones({}, beside(a, a.dtype())), *b);
  const Selection targets = selected(a, indices, combine.name);
  View::of(a, function).storage->require_writable(function);
  targets.combine(combine, as_assigned(*b, a.dtype()));
}

}  // namespace kernlink::ufunc
