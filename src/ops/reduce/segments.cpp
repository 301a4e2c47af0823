#include "ops/reduce/segments.hpp"

#include "array/lazy.hpp"
#include "kernels/shared_structs.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "ops/builtin.hpp"

namespace kernlink {
namespace {

#include "ops/reduce/segments_arguments.kl"

/// Of shape (segments, columns). With no `matrix` there is one column.
Array over_segments(const Array& bounds, const Array& values, const Array& indices, const Array& matrix,
                    std::string_view name) {
  Context& context = settled_home(values, name);
  const bool multiplies = !View::is_empty_handle(matrix);
  const DType type = product_type(values.dtype());
  SegmentsArguments arguments{bounds.size() - 1, multiplies ? matrix.shape()[1] : 1};
  const Shape shape{arguments.segments, arguments.columns};
  if (values.size() == 0 || element_count(shape) == 0)
    return zeros(shape, {values.dtype(), context.device()});

  const int group = context.work_shape().group;
  const std::int64_t length = divided_up(values.size(), arguments.segments),
                     most_width = group > 1 ? 32 : 512;
  arguments.width = static_cast<std::int32_t>(
      std::min({arguments.columns, most_width, group > 1 ? std::int64_t{group} : most_width}));
  arguments.depth =
      static_cast<std::int32_t>(power_at_most(std::min<std::int64_t>(length / 2, group / arguments.width)));
  arguments.span =
      group > 1 ? group / (arguments.width * arguments.depth) : divided_up(16384, length * arguments.width);
  arguments.blocks = divided_up(arguments.columns, arguments.width);
  const auto input = [&](const Array& array, DType as) {
    return View::is_empty_handle(array) ? array : addressable(context, as_type(array, as));
  };
  const Array out = View::fresh(type, shape, &context);
  product_kernel(context, "ops/reduce/segments.kl", type, name)
      .define("Position", bounds.dtype())
      .define("MULTIPLIES", multiplies)
      .define("FEW_COLUMNS", arguments.columns <= (group > 1 ? 1 : 16) ? arguments.columns : 0)
      .define("MOST_WIDTH", most_width)
      .launch(divided_up(arguments.segments, arguments.span) * arguments.blocks,
              {{out, Access::overwrite},
               {addressable(context, bounds)},
               {input(values, type)},
               {input(indices, bounds.dtype())},
               {input(matrix, type)}},
              arguments);
  return as_type(out, values.dtype());
}

}  // namespace

DType product_type(DType type) {
  return type == bool_ ? int64 : type.is_integer() && type.size() < 4 ? int32 : working_type_of(type);
}

Builtin product_kernel(Context& context, std::string_view file, DType type, std::string_view operation) {
  Builtin kernel(context, operation, file, context.work_shape().group);
  const DType wrapping = type.size() == 8 ? uint64 : uint32;
  kernel.define("Number", type.is_integer() ? wrapping : type).define("IS_COMPLEX", type.is_complex());
  return kernel;
}

Array bounds_of(const Array& counts) {
  return concat({zeros({1}, {int64, counts.device()}), cumsum(counts)});
}

Array segments_of(const Array& bounds, std::int64_t count, std::string_view operation) {
  return cumsum(counts_of(bounds.slice(Slice{1}), count + 1, operation).slice(Slice{0, count}));
}

Array segment_sums(const Array& bounds, const Array& values, std::string_view operation) {
  return over_segments(bounds, values, {}, {}, operation).reshape({bounds.size() - 1});
}

Array segment_products(const Array& bounds, const Array& values, const Array& indices, const Array& matrix,
                       std::string_view operation) {
  return over_segments(bounds, values, indices, matrix, operation);
}

}  // namespace kernlink
