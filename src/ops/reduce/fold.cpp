// Reductions and scans by a user's formula.
#include "array/formula.hpp"
#include "array/lazy.hpp"
#include "base/error.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "ops/reduce/in_pieces.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink {
namespace {

/// A fold's formula, in a type that holds the elements, the initial value and its own results.
class Folding {
 public:
  Folding(std::string_view formula, const Operand& initial, const Array& array, std::string_view name)
      : formula_(formula),
        name_(name),
        context_(settled_home(array, name)),
        type_(where(false, initial, zeros({}, {array.dtype(), context_.device()})).dtype()) {
    for (DType before = bool_; before != type_ || !combiner.formula;) {
      before = type_;
      const DType working = working_type_of(type_.component());
      const Array a = stand_in(working, context_), b = stand_in(working, context_);
      const Array result = formula_result(name, formula, {{"a", a}, {"b", b}});
      if (result.dtype() != a.dtype()) type_ = supported_type(result_type(type_, result.dtype()), &context_);
      const bool turns_complex = result.dtype().is_complex() && !a.dtype().is_complex();
      combiner.formula = std::make_shared<Formula>(
          formula_of(result, turns_complex ? result.dtype() : a.dtype(), std::array{a, b}, name));
    }
    require_associative(combiner.formula->kernel, combiner.formula->kernel.outputs[0].value);
    start = initial.array() != nullptr
                ? initial.array()->astype(type_.component().vector(initial.array()->dtype().width()))
                : full({}, *initial.scalar(), {type_, context_.device()});
  }

  DType type() const { return type_; }
  Context& context() const { return context_; }
  Array after_start(const Array& first, const Array& rest) const {
    return as_type(formula_result(name_, formula_, {{"a", first}, {"b", rest}}), type_);
  }

  Combiner combiner;
  Array start;

 private:
  /// Only the formulas that are plainly not can be told.
  void require_associative(const ir::Kernel& kernel, int value) const {
    const ir::Instruction& last = kernel.instructions[value];
    if (last.kind == ir::Instruction::Kind::cast) return require_associative(kernel, last.inputs[0]);
    const auto is_variable = [&](int input) {
      return kernel.instructions[last.inputs[input]].reads_reference();
    };
    constexpr std::array never{&operators::subtract, &operators::divide, &operators::floor_divide,
                               &operators::remainder, &operators::pow};
    if (std::ranges::count(never, last.function) > 0 && is_variable(0) && is_variable(1)) {
      fail(
          "{}: `{}` is not associative, so its result would depend on how the work is split; for a running "
          "difference, subtract a sum",
          name_, formula_);
    }
  }

  const std::string_view formula_;
  const std::string_view name_;
  Context& context_;
  DType type_;
};

/// With no initial value.
Array folded(const Array& array, std::optional<int> axis, const Folding& folding) {
  const Course course(array, axis, "fold");
  const DType type = folding.type();
  return Pieces::choose(
      needs_pieces(array, "fold"),
      [&] {
        return part_along(scanned(array, course, type, folding.combiner, true, "fold"), course.axis, 0);
      },
      [&] {
        const std::vector<int> axes = resolve_axes(axis ? Axes(*axis) : Axes(), array.shape(), "fold");
        const auto of_piece = [&](const Array& piece, const Box&) {
          return std::vector{folded(piece, axis, folding)};
        };
        const Array totals = totals_of_pieces(array, axes, type, {&type, 1}, true, "fold", of_piece)[0];
        if (extent_of(totals.shape(), axes) > 1) return folded(totals, axis, folding);
        return totals.reshape(reduced_shape(totals.shape(), axes, false));
      });
}

}  // namespace

Array fold(std::string_view formula, const Operand& initial, const Array& array, const FoldOptions& options) {
  const Folding folding(formula, initial, array, "fold");
  const Course course(array, options.axis, "fold");
  const Array start =
      broadcast_to(folding.start, reduced_shape(course.shape, std::array{course.axis}, false));
  if (array.size() == 0) return start.clone();
  return folding.after_start(start, folded(array, options.axis, folding));
}

Array fold_list(std::string_view formula, const Operand& initial, const Array& array,
                const FoldOptions& options) {
  const Folding folding(formula, initial, array, "fold_list");
  const Course course(array, options.axis, "fold_list");
  const int axis = course.axis;
  const Array start =
      expand_dims(broadcast_to(folding.start, reduced_shape(course.shape, std::array{axis}, false)), {axis});
  if (array.size() == 0) return array.astype(folding.type()).reshape(course.shape);
  const Array running = scanned(array, course, folding.type(), folding.combiner, false, "fold_list");
  const Array result = View::fresh(folding.type(), course.shape, &folding.context());
  part_along(result, axis, Slice{0, 1}).assign(start);
  part_along(result, axis, Slice{1})
      .assign(folding.after_start(start, part_along(running, axis, Slice{0, -1})));
  return result;
}

}  // namespace kernlink
