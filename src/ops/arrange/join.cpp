#include <algorithm>

#include "array/pieces.hpp"
#include "interpret/interpreter.hpp"
#include "ops/builtin.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// Whether there are so many small arrays that a statement for each would take longer than their copying.
bool are_many_and_small(const std::vector<Array>& arrays, const View& result) {
  const auto is_plain = [&](const Array& array) {
    const View& view = View::of(array, {});
    return view.contiguous && view.dtype == result.dtype && view.size <= 1 << 16 &&
           !view.storage->pending() && view.storage->nbytes() <= result.home()->limit() / 256;
  };
  return arrays.size() >= 12 && result.size > most_interpreted_elements && result.dtype.width() == 1 &&
         result.nbytes() <= result.home()->limit() / 4 && !Pieces::running() &&
         std::ranges::all_of(arrays, is_plain);
}

/// Each of `arrays` has `rows` rows, which go side by side in those of `result`.
void copy_side_by_side(const std::vector<Array>& arrays, const Array& result, std::int64_t rows,
                       std::string_view name) {
  constexpr std::int64_t together = 64;
  Context& context = settled_home(result, name);
  const int group = context.work_shape().group;
  const std::int64_t word = std::min<std::int64_t>(result.dtype().size(), 8),
                     words = result.dtype().size() / word;
  struct {
    std::int64_t rows, width, span, spans, tasks;
  } arguments{rows, result.size() / rows * words, group > 1 ? 4 * group : 1 << 16, 0, 0};
  std::int64_t column = 0;
  for (auto next = arrays.begin(); column < arguments.width;) {
    std::vector<Builtin::Buffer> buffers{{result, column == 0 ? Access::overwrite : Access::write}};
    buffers.reserve(together + 1);
    HostArray table(int64, {2 * together + 1});
    const std::span places(static_cast<std::int64_t*>(table.data()), table.size());
    std::ranges::fill(places, column);
    std::int64_t count = 0, longest = 0;
    for (; next != arrays.end() && count < together; ++next) {
      const View& view = View::of(*next, name);
      if (view.size == 0) continue;
      buffers.push_back({view.offset == 0 ? *next : storage_of(*next)});
      places[count] = view.byte_offset() / word;
      places[together + ++count] = column += view.size / rows * words;
      longest = std::max(longest, view.size * words);
    }
    buffers.resize(together + 1, buffers[1]);
    arguments.spans = divided_up(longest, arguments.span);
    // A second core is not worth waking for less.
    const bool is_one_group = group == 1 && (column - places[together]) * rows <= 1 << 17;
    arguments.tasks = is_one_group ? count * arguments.spans : 1;
    Builtin(context, name, "ops/arrange/join.kl", group)
        .define("Word", unsigned_of_size(word))
        .define("PIECES", together)
        .table(std::move(table), 8 * together)
        .launch(count * arguments.spans / arguments.tasks, buffers, arguments);
  }
}

/// `name` is for errors, which give the shapes as the caller had them.
Array joined(const std::vector<Array>& arrays, const JoinOptions& options, bool on_new_axis,
             std::string_view name) {
  if (arrays.empty()) fail("{}: there are no arrays to join", name);
  Context& context = settled_home(arrays, name);
  const Shape& first = arrays[0].shape();
  Shape shape = first;
  if (on_new_axis) shape.push_back(0);
  const int axis = resolve_axis(options.axis.value_or(0), shape, name);
  if (on_new_axis) std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
  shape[axis] = 0;
  DType type = arrays[0].dtype();
  for (const Array& array : arrays) {
    const Shape& own = array.shape();
    bool fits = own.size() == first.size();
    for (int each = 0; fits && each < std::ssize(own); ++each)
      fits = own[each] == first[each] || (each == axis && !on_new_axis);
    if (!fits) {
      fail("{}: shapes {} and {} {}", name, shape_text(first), shape_text(array.shape()),
           on_new_axis ? "differ" : fmt::format("differ in more than axis {}", axis));
    }
    shape[axis] += on_new_axis ? 1 : own[axis];
    type = supported_type(result_type(type, array.dtype()), &context);
    checked_size(shape, type);
  }
  if (options.dtype) type = resolve_type(*options.dtype, Precision::automatic, &context);
  for (const Array& array : arrays) require_casting(array.dtype(), type, options.casting, name);
  if (element_count(shape) == 0) return zeros(shape, {type, context.device()});
  const Array result = View::fresh(type, shape, &context);
  if (are_many_and_small(arrays, View::of(result, name))) {
    copy_side_by_side(arrays, result, element_count(Shape(shape.begin(), shape.begin() + axis)), name);
    return result;
  }
  SmallVector<Index, 4> indices(axis + 1, Slice{});
  std::int64_t at = 0;
  for (const Array& array : arrays) {
    const std::int64_t start = std::exchange(at, at + (on_new_axis ? 1 : array.shape()[axis]));
    indices.back() = on_new_axis ? Index(start) : Slice{start, at};
    detail::assign_subscripted(result, {indices.data(), indices.size()}, array);
  }
  return result;
}

std::vector<Array> each_as(Array (*view)(const Array&), std::vector<Array> arrays) {
  std::ranges::transform(arrays, arrays.begin(), view);
  return arrays;
}

/// How deeply the lists are nested, and the most axes that an array has.
std::pair<int, int> depth_and_rank(const Blocks& blocks) {
  if (blocks.array) return {0, blocks.array->ndim()};
  if (blocks.parts.empty()) fail("block: a list is empty");
  std::optional<int> depth;
  int rank = 0;
  for (const Blocks& part : blocks.parts) {
    const auto [own_depth, own_rank] = depth_and_rank(part);
    if (depth.value_or(own_depth) != own_depth) fail("block: the lists are nested to different depths");
    depth = own_depth;
    rank = std::max(rank, own_rank);
  }
  return {*depth + 1, rank};
}

Array assembled(const Blocks& blocks, int depth, int rank) {
  if (blocks.array) return with_rank(*blocks.array, rank);
  std::vector<Array> parts;
  parts.reserve(blocks.parts.size());
  for (const Blocks& part : blocks.parts) parts.push_back(assembled(part, depth - 1, rank));
  return joined(parts, {-depth}, false, "block");
}

}  // namespace

Array concat(const std::vector<Array>& arrays, const JoinOptions& options) {
  return joined(options.axis ? arrays : each_as(flat, arrays), options, false, "concat");
}

Array stack(const std::vector<Array>& arrays, const JoinOptions& options) {
  return joined(arrays, options, true, "stack");
}

Array vstack(const std::vector<Array>& tup, const StackOptions& options) {
  return joined(each_as(atleast_2d, tup), {0, options.dtype, options.casting}, false, "vstack");
}

Array hstack(const std::vector<Array>& tup, const StackOptions& options) {
  const int axis = !tup.empty() && tup[0].ndim() > 1 ? 1 : 0;
  return joined(each_as(atleast_1d, tup), {axis, options.dtype, options.casting}, false, "hstack");
}

Array dstack(const std::vector<Array>& tup) { return joined(each_as(atleast_3d, tup), {2}, false, "dstack"); }

Array column_stack(const std::vector<Array>& tup) {
  const auto as_columns = [](const Array& array) {
    return array.ndim() < 2 ? laid_along(array, 0, 2) : array;
  };
  return joined(each_as(as_columns, tup), {1}, false, "column_stack");
}

Array block(const Blocks& arrays) {
  const auto [depth, rank] = depth_and_rank(arrays);
  return depth == 0 ? copied(*arrays.array) : assembled(arrays, depth, std::max(depth, rank));
}

}  // namespace kernlink
