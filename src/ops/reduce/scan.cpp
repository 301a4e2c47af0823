#include "ops/reduce/scan.hpp"

#include <bit>
#include <numeric>

#include "base/error.hpp"
#include "expr/formula.hpp"
#include "expr/lazy.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "ops/builtin.hpp"
#include "ops/reduce/in_pieces.hpp"

namespace kernlink {
namespace {

// These three are scan_common.kl's.
enum class Emits { every, last, positions };
enum class Joins { alone, carried, looks_back };
struct ScanArguments {
  Lines lines;
  std::int64_t span = 0, chunks = 0;
};

class Scan {
 public:
  Scan(Feed& feed, const Lines& lines, Combiner combiner, std::string_view name)
      : feed_(feed),
        context_(feed.context()),
        type_(feed.type().component()),
        group_(context_.work_shape().group),
        combiner_(std::move(combiner)),
        name_(name),
        arguments_{lines} {
    const auto [outer, length, inner] = lines;
    if (group_ == 1) {
      constexpr std::int64_t run = 1024, least_elements = 16384;
      const std::int64_t blocks = divided_up(inner, run);
      arguments_.span = std::max<std::int64_t>(least_elements / std::min(inner, run), 1024);
      const std::int64_t slabs = std::max<std::int64_t>(arguments_.span / length, 1);
      groups_ = divided_up(outer, slabs) * divided_up(length, arguments_.span) * blocks;
    } else if (inner == 1 && length >= group_ / 2) {
      const std::int64_t bytes = context_.info().shared_memory_bytes >= 48 << 10 ? 128 : 64;
      own_ = std::min<std::int64_t>(std::bit_ceil<std::uint64_t>(divided_up(length, group_)),
                                    bytes / std::max<std::int64_t>(type_.size(), 4));
      arguments_.span = group_ * own_;
      groups_ = outer * divided_up(length, arguments_.span);
    } else {
      const std::int64_t lanes = std::int64_t{context_.info().compute_units} * 2048;
      arguments_.span =
          std::clamp<std::int64_t>(divided_up(outer * length * inner, lanes), group_ / 2 + 1, 16384);
      groups_ = divided_up(outer * divided_up(length, arguments_.span) * inner, group_);
    }
    arguments_.chunks = divided_up(length, arguments_.span);
  }

  /// Of shape (outer, length, inner).
  Array every() {
    const auto [outer, length, inner] = arguments_.lines;
    return joined(Emits::every, View::fresh(type_, {outer, length, inner}, &context_));
  }

  /// Of shape (outer, 1, inner).
  Array last() {
    Array ends = chunk_totals();
    if (arguments_.chunks == 1) return ends;
    Feed next(ends, type_, name_);
    return Scan(next, lines_of_totals(), combiner_, name_).last();
  }

  Array positions(std::int64_t count) {
    return joined(Emits::positions, View::fresh(int64, {count}, &context_));
  }

 private:
  Lines lines_of_totals() const {
    return {arguments_.lines.outer, arguments_.chunks, arguments_.lines.inner};
  }

  Array chunk_totals() {
    const auto [outer, chunks, inner] = lines_of_totals();
    return pass(Emits::last, View::fresh(type_, {outer, chunks, inner}, &context_), Joins::alone, {});
  }

  Array joined(Emits emits, const Array& out) {
    if (arguments_.chunks == 1) return pass(emits, out, Joins::alone, {});
    if (own_ > 0 && context_.capabilities().blocks_progress) {
      const Array board = zeros({1 + groups_ * divided_up(type_.size(), 4)}, {uint64, context_.device()});
      return pass(emits, out, Joins::looks_back, {board, Access::write});
    }
    Feed next(chunk_totals(), type_, name_);
    return pass(emits, out, Joins::carried, {Scan(next, lines_of_totals(), combiner_, name_).every()});
  }

  Array pass(Emits emits, const Array& out, Joins joins, const Builtin::Buffer& before) {
    const Lines& lines = arguments_.lines;
    Builtin(context_, name_, own_ > 0 ? "ops/reduce/scan_tiles.kl" : "ops/reduce/scan_lines.kl", group_)
        .feed(feed_, own_ == 0 ? 1 : feed_.vector(lines.outer == 1 ? own_ : std::gcd(own_, lines.length)),
              combiner_)
        .define("EMITS", static_cast<int>(emits))
        .define("JOINS", static_cast<int>(joins))
        .define("OWN", own_)
        .define("ONE_LINE", group_ == 1 && lines.inner == 1)
        .launch(groups_, {{out, Access::overwrite}, before}, arguments_);
    return out;
  }

  Feed& feed_;
  Context& context_;
  const DType type_;
  const int group_;
  const Combiner combiner_;
  const std::string_view name_;
  ScanArguments arguments_;
  /// The neighbours that each lane of a tile scans, or 0 where a lane walks a line.
  std::int64_t own_ = 0;
  std::int64_t groups_ = 0;
};

/// An array's lines along an axis, or the whole of it as one line.
struct Course {
  Course(const Array& array, std::optional<int> along, std::string_view name)
      : axis(along ? resolve_axis(*along, array.shape(), name) : 0),
        shape(along ? array.shape() : Shape{array.size()}),
        lines{element_count({shape.begin(), shape.begin() + axis}), shape[axis],
              element_count({shape.begin() + axis + 1, shape.end()}) * array.dtype().width()} {}

  const int axis;
  const Shape shape;
  const Lines lines;
};

/// The running values, or with `last` the last of each line, in an axis of one entry.
Array scanned(const Array& array, const Course& course, DType type, const Combiner& combiner, bool last,
              std::string_view name) {
  Feed feed(array, working_type_of(type), name);
  Scan scan(feed, course.lines, combiner, name);
  const Array result = last ? scan.last() : scan.every();
  return as_type(View::over(View::of(result, name).storage, feed.type(),
                            last ? reduced_shape(course.shape, std::array{course.axis}, true) : course.shape),
                 type);
}

Array cumulative(const Array& array, const ScanOptions& options, const Operator& function,
                 std::string_view name) {
  const DType type = total_type(array, options.dtype, name);
  const Course course(array, options.axis, name);
  if (array.size() == 0) return array.astype(type).reshape(course.shape);
  return scanned(array, course, type, {&function}, false, name);
}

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
      const auto stand_in = [&] {
        return load(HostArray(working_type_of(type_.component()), {}), {.device = context_.device()});
      };
      const Array a = stand_in(), b = stand_in(),
                  result = formula_result(name, formula, {{"a", a}, {"b", b}});
      if (result.dtype() != a.dtype()) type_ = supported_type(result_type(type_, result.dtype()), &context_);
      combiner = {.formula = cast_of(result,
                                     a.dtype().is_complex() || !result.dtype().is_complex() ? a.dtype()
                                                                                            : result.dtype(),
                                     name)
                                 .node,
                  .left = View::of(a, name).storage.get()};
      for (const auto& [node, inputs] : Graph(*combiner.formula).steps) {
        if (node->view && node->view->storage.get() != combiner.left &&
            node->view->storage != View::of(b, name).storage)
          fail("{}: the formula has more than the limit of {} operations", name, max_operations);
      }
    }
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

DType total_type(const Array& array, const std::optional<DType>& asked, std::string_view operation) {
  const View& view = View::of(array, operation);
  if (asked)
    return resolve_type(*asked, Precision::automatic, view.home()).component().vector(view.dtype.width());
  if (Operator::category(view.dtype) > 1) return view.dtype;
  return (view.dtype.is_unsigned_integer() ? uint64 : int64).vector(view.dtype.width());
}

Array positions_of(const Array& mask, std::string_view operation) {
  const DType type = mask.size() <= INT32_MAX ? int32 : int64;
  if (mask.size() == 0) return zeros({0}, {int64, mask.device()});
  Feed feed(mask, type, operation);
  const auto count = sum(mask, {.dtype = type}).item<std::int64_t>();
  if (count == 0) return zeros({0}, {int64, mask.device()});
  return Scan(feed, {1, mask.size(), 1}, {&operators::add}, operation).positions(count);
}

Array cumsum(const Array& array, const ScanOptions& options) {
  return cumulative(array, options, operators::add, "cumsum");
}

Array cumprod(const Array& array, const ScanOptions& options) {
  return cumulative(array, options, operators::multiply, "cumprod");
}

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
