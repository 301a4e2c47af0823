#include <numeric>

#include "array/lazy.hpp"
#include "array/pieces.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/shared_structs.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "kernlink/linalg.hpp"
#include "ops/axes.hpp"
#include "ops/linalg/dense.hpp"
#include "ops/linalg/split_product.hpp"
#include "ops/reduce/along_axes.hpp"

namespace kernlink {
namespace {

#include "ops/linalg/factors.kl"

/// None if the batch's axes do not make one stride.
std::optional<Factor> factor_of(const Array& array, const Shape& batch) {
  const std::size_t rank = batch.size();
  const View view =
      View::of(broadcast_to(array, with_matrix(batch, array.shape().rbegin()[1], array.shape().back())), {});
  std::optional<std::int64_t> step;
  std::int64_t count = 1;
  for (std::size_t axis = rank; axis-- > 0; count *= batch[axis]) {
    if (batch[axis] == 1) continue;
    if (!step) step = view.strides[axis];
    if (view.strides[axis] != *step * count || *step < 0) return {};
  }
  return Factor{view.offset, step.value_or(0), view.strides[rank], view.strides[rank + 1]};
}

/// The factor's transpose as a column-major matrix, if it is one or the transpose of one.
std::optional<DenseCall::Operand> operand_of(const Factor& factor, std::int64_t rows, std::int64_t columns) {
  const bool by_rows = (factor.across == 1 || columns == 1) && factor.down >= columns;
  if (!by_rows && !(factor.down == 1 && factor.across >= rows)) return {};
  const std::int64_t leading = by_rows ? factor.down : factor.across;
  if (leading > INT32_MAX) return {};
  return DenseCall::Operand{
      .offset = factor.offset, .leading = leading, .step = factor.step, .transposed = !by_rows};
}

/// `array`, or a copy that our kernels, or else the device's library, can read.
Array readable(const Array& array, const Shape& batch, bool by_library) {
  const std::int64_t rows = array.shape().rbegin()[1], columns = array.shape().back();
  const auto fits = [&](const Array& candidate) {
    const auto factor = factor_of(candidate, batch);
    return factor && (!by_library || operand_of(*factor, rows, columns));
  };
  if (fits(array)) return array;
  const Array copy = array.clone();
  return fits(copy) ? copy : broadcast_to(array, with_matrix(batch, rows, columns)).clone();
}

/// With so little reuse, memory sets the pace, and a reduction is as quick as any library. It also fuses.
bool suits_reduction(std::int64_t m, std::int64_t k, std::int64_t n, DType type) {
  // With a few long rows, each is a pass over the second factor.
  const bool small =
      k <= ir::longest_unrolled_line && (n <= ir::longest_unrolled_line || n * k <= 32 || m * k <= 9);
  return small || m == 1 || n == 1 || k == 1 || (Operator::category(type) <= 1 && m * n <= 256);
}

Array sum_along(const Array& terms, int axis) {
  return reduce_along(terms, {&axis, 1}, terms.dtype(), {"sum", operators::add, 0});
}

/// Whether the vector `b`, which each row of `a` meets, is worth gathering first. A CPU's vectors read a
/// strided one an element at a time.
bool is_worth_gathering(const View& b, const View& a) {
  return !b.contiguous && a.size >= 8192 && a.size >= 8 * b.size && a.home()->work_shape().group == 1;
}

/// The product of two small vectors or matrices in `type`, if it is one multiplication and one sum.
std::optional<Array> plain_product(const Array& a, const Array& b, DType type) {
  const View &left = View::of(a, {}), &right = View::of(b, {});
  const auto is_plain = [&](const View& view) {
    return view.shape.size() <= 2 && view.dtype == type && view.size > 0 &&
           view.size <= ir::launch_bound_elements;
  };
  if (!is_plain(left) || !is_plain(right)) return {};
  const std::int64_t k = left.shape.back();
  if (!suits_reduction(left.size / k, k, right.size / k, type) || is_worth_gathering(right, left)) return {};
  const int axis = static_cast<int>(left.shape.size()) - 1;
  const OneStatement statement;
  if (right.shape.size() == 1) return sum_along(a * b, axis);
  static constexpr std::array<Index, 3> as_column{Slice{}, Slice{}, NewAxis{}};
  return sum_along(View::wrap(left.sliced(std::span(as_column).last(axis + 2))) * b, axis);
}

Array multiplied(Context& context, Array a, Array b, const Shape& batch, const ProductOptions& options,
                 std::string_view name);

/// Whether a GPU is done with `multiplied_by_sum` before its library would be.
bool is_launch_bound(const Context& context, std::int64_t m, std::int64_t k, std::int64_t n, DType type) {
  return context.work_shape().group > 1 && type.is_floating() && std::max(m, n) <= 64 && k >= 256 &&
         m * n * k <= 1 << 24;
}

/// A small product of two matrices whose inner axis is long. The lanes take neighbouring elements: along that
/// axis if both factors lie so, and otherwise across the result.
Array multiplied_by_sum(const Array& a, const Array& b) {
  const OneStatement statement;
  if (View::of(a, {}).strides[1] == 1 && View::of(b, {}).strides[0] == 1)
    return sum_along(expand_dims(a, {1}) * transpose(b), 2);
  return sum_along(expand_dims(transpose(a), {2}) * expand_dims(b, {1}), 0);
}

/// By our own kernel, which is the only way for integers. Where its tiles are too few to fill the device,
/// the inner axis is cut into stretches, whose products are then added.
Array multiplied_in_tiles(Context& context, Array a, Array b, const Shape& batch, std::string_view name) {
  const std::int64_t m = a.shape().rbegin()[1], k = a.shape().back(), n = b.shape().back();
  const std::int64_t count = element_count(batch);
  const std::int64_t side = std::clamp<std::int64_t>(power_at_least(std::max(m, n)), 16, 64);
  const std::int64_t tiles = count * divided_up(m, side) * divided_up(n, side);
  const std::int64_t wanted = std::max<std::int64_t>(2 * context.info().compute_units / tiles, 1);
  const std::int64_t stretch = std::max<std::int64_t>(divided_up(k, wanted), 256);
  const std::int64_t stretches = divided_up(k, stretch);
  const DType type = a.dtype(), stored = unsigned_of_size(type.size());
  a = readable(a, batch, false);
  b = readable(b, batch, false);
  Shape shape = with_matrix(batch, m, n);
  if (stretches > 1) shape.insert(shape.begin(), stretches);
  const Array out = View::fresh(type, shape, &context);
  Builtin(context, name, "ops/linalg/tiled.kl", context.work_shape().group)
      .define("Stored", stored)
      .define("Number", type.size() < 4 ? uint32 : stored)
      .define("IS_BOOL", type == bool_)
      .define("SIDE", side)
      .launch(stretches * tiles, {{out, Access::overwrite}, {storage_of(a)}, {storage_of(b)}},
              ProductArguments{count, m, n, k, *factor_of(a, batch), *factor_of(b, batch), stretch});
  return stretches > 1 ? sum_along(out, 0) : out;
}

/// Two matrices whose product is small and whose inner axis is long. A library gives all such work to a few
/// of the device's units, so the axis is cut into a batch, whose products are then added.
std::optional<Array> multiplied_in_stretches(Context& context, const Array& a, const Array& b,
                                             const ProductOptions& options, std::string_view name) {
  const std::int64_t m = a.shape()[0], k = a.shape()[1], n = b.shape()[1];
  const std::int64_t length = std::max<std::int64_t>(k / 2048, context.info().gpu ? 256 : 1024);
  const std::int64_t count = k / length, whole = count * length;
  if (std::max(m, n) > 64 || count < 16) return {};
  const Array left = moveaxis(part_along(a, 1, Slice{0, whole}).reshape({m, count, length}), {1}, {0});
  const Array right = b.slice(Slice{0, whole}).reshape({count, length, n});
  Array total = sum_along(multiplied(context, left, right, {count}, options, name), 0);
  if (whole == k) return total;
  return total +
         multiplied(context, part_along(a, 1, Slice{whole}), b.slice(Slice{whole}), {}, options, name);
}

/// Many rows times a matrix of up to 16 × 16, on a CPU, where a library's packing would take most of the
/// time.
Array multiplied_by_small(Context& context, const Array& a, const Array& b, std::string_view name) {
  constexpr std::int64_t span = 2048;
  const std::int64_t m = a.shape()[0], k = a.shape()[1], n = b.shape()[1];
  Array out = View::fresh(a.dtype(), {m, n}, &context);
  Builtin(context, name, "ops/linalg/thin.kl", 1)
      .define("Number", a.dtype())
      .define("K", k)
      .define("N", n)
      .define("SPAN", span)
      .launch(divided_up(m, span), {{out, Access::overwrite}, {storage_of(a)}, {storage_of(b)}},
              ProductArguments{1, m, n, k, *factor_of(a, {}), *factor_of(b, {})});
  return out;
}

/// Computing only one triangle of a product pays once that still fills the device.
std::int64_t least_symmetric_side(const Context& context) { return context.info().gpu ? 2048 : 16; }

/// Whether `b` is the transpose of `a`, in the same memory.
bool are_transposes(const Array& a, const Array& b) {
  return View::of(matrix_transpose(a), {}).same_elements(View::of(b, {}));
}

/// Two stacks of matrices of one type, which are not empty.
Array multiplied(Context& context, Array a, Array b, const Shape& batch, const ProductOptions& options,
                 std::string_view name) {
  // Many rows that each meet the same matrix are the rows of one product.
  const bool are_rows = a.shape().rbegin()[1] == 1 ||
                        (View::of(a, name).contiguous && a.shape().back() > ir::longest_unrolled_line);
  if (are_rows && element_count(batch) > 1 && b.size() == b.shape().back() * a.shape().back()) {
    const Array rows = a.reshape({-1, a.shape().back()}), matrix = b.reshape({a.shape().back(), -1});
    if (rows.shape()[0] <= INT32_MAX)
      return multiplied(context, rows, matrix, {}, options, name)
          .reshape(with_matrix(batch, a.shape().rbegin()[1], b.shape().back()));
  }
  const std::int64_t m = a.shape().rbegin()[1], k = a.shape().back(), n = b.shape().back(),
                     count = element_count(batch);
  const DType type = a.dtype();
  const bool is_thin = context.work_shape().group == 1 && type.is_floating() && batch.empty() &&
                       m * k * n >= 1 << 18 && k <= 16 && n <= 16 && std::min(k, n) > 3;
  if (is_thin) return multiplied_by_small(context, a, b, name);
  if (suits_reduction(m, k, n, type)) {
    if (n == 1 && is_worth_gathering(View::of(b, name), View::of(a, name))) evaluate(b = b.clone());
    const OneStatement statement;
    return sum_along(expand_dims(a, {-1}) * expand_dims(b, {-3}), std::max(a.ndim(), b.ndim()) - 1);
  }
  if (Operator::category(type) <= 1) return multiplied_in_tiles(context, a, b, batch, name);
  if (batch.empty()) {
    if (is_launch_bound(context, m, k, n, type)) return multiplied_by_sum(a, b);
    if (auto product = multiplied_in_stretches(context, a, b, options, name)) return *std::move(product);
  }
  if (type == float32 && count == 1 && !options.allow_tf32 && !Pieces::running()) {
    if (const auto product = product_of_parts(context, a.reshape({m, k}), b.reshape({k, n}), name))
      return product->reshape(with_matrix(batch, m, n));
  }
  a = readable(a, batch, true);
  b = readable(b, batch, true);
  const Factor left = *factor_of(a, batch), right = *factor_of(b, batch);
  Array out = View::fresh(type, with_matrix(batch, m, n), &context);
  // Row-major a·b is column-major bᵀ·aᵀ. Rows that run on from matrix to matrix, against one b, are one
  // product.
  const bool as_one =
      right.step == 0 && left.across == 1 && left.step == m * left.down && count * m <= INT32_MAX;
  const DenseCall call{
      .kind = DenseCall::Kind::multiply,
      .dtype = type,
      .batch = as_one ? 1 : count,
      .m = n,
      .n = as_one ? count * m : m,
      .k = k,
      .allow_tf32 = options.allow_tf32,
      .operands = {*operand_of(right, k, n), *operand_of(left, m, k)},
      .is_symmetric = count == 1 && k >= 128 && n >= least_symmetric_side(context) && are_transposes(a, b)};
  run_dense(context, call, {{b}, {a}, {out, Access::overwrite}}, name);
  if (!call.is_symmetric) return out;
  const Array is_written = counter_array({n, n}, {-1, 1}, &context) >= 0;
  return where(is_written, out, matrix_transpose(out));
}

/// The same in `type`, a block of the result at a time. The blocks are as large as they can be, since the
/// factors travel once for each row or column of them.
Array multiplied_in_pieces(Context& context, const Array& a, const Array& b, const Shape& batch, DType type,
                           const ProductOptions& options, std::string_view name) {
  Pieces pieces(context, name, std::array{a, b});
  const Array out = pieces.output(type, with_matrix(batch, a.shape().rbegin()[1], b.shape().back()));
  // Boxes run over the batch, the rows, the columns, and last the axis that is summed.
  Shape space = out.shape();
  space.push_back(a.shape().back());
  const std::size_t rows = batch.size(), columns = rows + 1, depth = rows + 2;
  const auto matrix_in = [&](const Box& box, std::size_t down, std::size_t across) {
    const auto pick = [&](const Shape& all) {
      return with_matrix(Shape(all.begin(), all.end() - 3), all[down], all[across]);
    };
    return Box{pick(box.start), pick(box.extents)};
  };
  const auto fit = [&](const Shape& steps) {
    const std::int64_t m = steps[rows], n = steps[columns], k = steps[depth];
    const std::int64_t widest = std::max({a.dtype().size(), b.dtype().size(), type.size()});
    return element_count(Shape(steps.begin(), steps.end() - 3)) * (m * k + k * n + m * n) * widest <=
           pieces.most_bytes();
  };
  Tiling tiling(space);
  std::vector<int> batch_axes(batch.size());
  std::iota(batch_axes.begin(), batch_axes.end(), 0);
  tiling.shrink(batch_axes, Shape(batch.size(), 1), fit);
  while (!fit(tiling.steps) && element_count(tiling.steps) > 1) {
    std::int64_t& longest = *std::max_element(tiling.steps.rbegin(), tiling.steps.rbegin() + 3);
    longest = divided_up(longest, 2);
  }

  Array total;
  pieces.run(tiling, [&](const Box& box) {
    const Box block = matrix_in(box, rows, columns);
    const Array part = multiplied(context, as_type(pieces.take(matrix_in(box, rows, depth).of(a)), type),
                                  as_type(pieces.take(matrix_in(box, depth, columns).of(b)), type),
                                  batch_of(block.extents), options, name);
    if (box.start[depth] == 0) total = part;
    if (box.start[depth] > 0) total += part;
    if (box.start[depth] + box.extents[depth] == space[depth])
      pieces.put(std::exchange(total, {}), block.of(out));
  });
  return out;
}

void require_aligned(const Shape& a, const Shape& b, std::string_view name) {
  const std::int64_t depth = b.size() > 1 ? b.rbegin()[1] : b[0];
  if (a.back() != depth)
    fail("{}: shapes {} and {} do not fit, since {} is not {}", name, shape_text(a), shape_text(b), a.back(),
         depth);
}

Array product(const Array& a, const Array& b, const ProductOptions& options, std::string_view name) {
  require_numbers(a, name);
  require_numbers(b, name);
  if (a.ndim() == 0 || b.ndim() == 0)
    fail("{}: shapes {} and {} are not both vectors or matrices; use *", name, shape_text(a.shape()),
         shape_text(b.shape()));
  require_aligned(a.shape(), b.shape(), name);
  const std::array factors{a, b};
  Context& context = settled_home(factors, name);
  const DType type = supported_type(result_type(a.dtype(), b.dtype()), &context),
              working = working_type_of(type);
  if (type == working && !Pieces::needed(context, factors)) {
    if (auto result = plain_product(a, b, type)) return *std::move(result);
  }
  if (a.ndim() == 1 && b.ndim() == 1) {
    const OneStatement statement;
    return as_type(sum(as_type(a, working) * as_type(b, working), {.dtype = working}), type);
  }
  const Array left = a.ndim() == 1 ? expand_dims(a, {0}) : a, right = b.ndim() == 1 ? expand_dims(b, {1}) : b;
  Shape shape = common_batch(left.shape(), right.shape(), name);
  const Shape batch = shape;
  if (a.ndim() > 1) shape.push_back(a.shape().rbegin()[1]);
  if (b.ndim() > 1) shape.push_back(b.shape().back());
  if (checked_size(shape, type) == 0 || a.size() == 0) return zeros(shape, {type, context.device()});
  require_dense_extent(std::max({left.shape().rbegin()[1], left.shape().back(), right.shape().back()}), name);
  const Array result = Pieces::choose(
      Pieces::needed(context, std::array{left, right}, element_count(shape) * working.size()),
      [&] {
        return multiplied(context, as_type(left, working), as_type(right, working), batch, options, name);
      },
      [&] { return multiplied_in_pieces(context, left, right, batch, working, options, name); });
  return as_type(result.reshape(shape), type);
}

}  // namespace

Array matmul(const Array& a, const Array& b, const ProductOptions& options) {
  return product(a, b, options, "matmul");
}

Array dot(const Array& a, const Array& b, const ProductOptions& options) {
  if (View::of(a, "dot").shape.empty() || View::of(b, "dot").shape.empty()) return a * b;
  if (b.ndim() <= 2 || a.ndim() == 1) return product(a, b, options, "dot");
  require_aligned(a.shape(), b.shape(), "dot");
  const std::array summed{b.ndim() - 2};
  const Shape others = reduced_shape(b.shape(), summed, false);
  Shape shape(a.shape().begin(), a.shape().end() - 1);
  shape.insert(shape.end(), others.begin(), others.end());
  return product(a, transpose(moved_last(b, summed).reshape({element_count(others), a.shape().back()})),
                 options, "dot")
      .reshape(shape);
}

}  // namespace kernlink
