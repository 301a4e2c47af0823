#include "ops/reduce/in_pieces.hpp"

#include <numeric>

#include "array/lazy.hpp"
#include "array/reading.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/functions.hpp"

namespace kernlink {
namespace {

/// The position in the whole, over `axes`, of what lies at `place` in the piece under `box`.
Array place_in_whole(Array place, const Box& box, const Shape& shape, std::span<const int> axes) {
  Array whole = place * 0;
  std::int64_t stride = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); stride *= shape[*axis++]) {
    whole = whole + (remainder(place, box.extents[*axis]) + box.start[*axis]) * stride;
    place = floor_divide(place, box.extents[*axis]);
  }
  return whole;
}

/// As `totals_of_pieces`, for the array that `cut` computes.
std::vector<Array> totals_of_cut(Context& context, const CutKernel& cut, const Array& array,
                                 std::span<const int> axes, DType type, std::span<const DType> types,
                                 bool in_order, std::string_view name, const PieceTotals& totals_of) {
  Pieces pieces(context, name, cut.inputs());
  // The kernel has a vector's components as one more axis.
  const int width = array.dtype().width();
  const auto with_components = [&](Shape shape, std::int64_t last) {
    if (width > 1) shape.push_back(last);
    return shape;
  };
  const Shape& shape = array.shape();
  const auto bytes_for = [&](const Shape& extents) {
    // Totals are made in stages, from a piece that is stored if it must be computed.
    const std::int64_t count = element_count(extents), kept = count / extent_of(extents, axes);
    return pieces.bytes_for(cut.inputs(), with_components(extents, width)) + count / 16 * type.size() +
           (cut.only_reads() ? 0 : count * array.dtype().size()) +
           (types.empty()
                ? 0
                : kept * 4 * std::max<std::int64_t>(type.size(), 8 * std::ssize(types) * type.width()));
  };
  std::vector<int> order = cut.memory_order();
  std::erase(order, array.ndim());
  if (in_order) std::ranges::sort(order);
  // Some of a reduced axis stays together, or the totals would be as many as the elements.
  Shape least(shape.size(), 1);
  if (!axes.empty() && axes.size() < shape.size())
    least[std::ranges::max(axes, {}, [&](int axis) { return shape[axis]; })] = 16;
  const Tiling tiling = pieces.quick_tiling(shape, order, bytes_for, least);

  Shape totals_shape = shape;
  for (const int axis : axes) totals_shape[axis] = tiling.counts()[axis];
  std::vector<Array> totals;
  for (const DType each : types) totals.push_back(pieces.output(each, totals_shape));
  pieces.run(tiling, [&](const Box& box) {
    Array piece = cut.piece({with_components(box.start, 0), with_components(box.extents, width)}, pieces);
    if (width > 1) {
      const Array packed = View::of(piece, name).whole() ? piece : piece.clone();
      piece = View::over(View::of(packed, name).storage, array.dtype(), box.extents);
    }
    const std::vector<Array> found = totals_of(piece, box);
    std::vector<Index> place;
    place.reserve(shape.size());
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      place.push_back(std::ranges::count(axes, axis) > 0
                          ? Index(box.start[axis] / tiling.steps[axis])
                          : Slice{box.start[axis], box.start[axis] + box.extents[axis]});
    }
    for (std::size_t index = 0; index < totals.size(); ++index)
      pieces.put(found[index], totals[index].slice(place));
  });
  return totals;
}

}  // namespace

bool needs_pieces(const Array& array, std::string_view name) {
  Context& context = settled_home(array, name);
  Storage& storage = *View::of(array, name).storage;
  if (!storage.pending()) return Pieces::needed(context, {&array, 1});
  bool is_definition = false, reads_mapped = false;
  recorder::inspect([&] {
    is_definition = definition_of(storage) != nullptr;
    reads_mapped = is_definition && definition_of(storage)->reads_mapped;
  });
  if (!is_definition) return Pieces::needed(context, {&array, 1});
  if (!reads_mapped) return bytes_to_read(array, context.limit()) > context.limit();
  return std::ranges::any_of(recorder::sources_of(storage),
                             [](const auto& source) {
                               return source->mapped() && source->nbytes() > Pieces::most_copied_of_a_file;
                             }) ||
         bytes_to_read(array, context.limit()) > context.limit();
}

std::vector<Array> totals_of_pieces(const Array& array, std::span<const int> axes, DType type,
                                    std::span<const DType> types, bool in_order, std::string_view name,
                                    const PieceTotals& totals_of) {
  Context& context = settled_home(array, name);
  std::vector<Array> totals;
  read_fused(context, array, array.dtype(), name, {}, [&](const ir::Kernel& kernel, const Batch& batch) {
    const CutKernel cut(context, kernel, batch.graph, {batch.storages.data(), batch.storages.size()},
                        (array.dtype().width() > 1 ? array.components() : array).shape());
    totals = totals_of_cut(context, cut, array, axes, type, types, in_order, name, totals_of);
  });
  return totals;
}

Array reduce_in_pieces(const Array& array, std::span<const int> axes, DType type,
                       const Reduction& reduction) {
  const Reduction of_values{reduction.name, reduction.combine, reduction.identity};
  std::vector types{type};
  if (reduction.finds) types.push_back(int64.vector(type.width()));
  const std::vector<Array> totals = totals_of_pieces(
      array, axes, type, types, false, reduction.name, [&](const Array& piece, const Box& box) {
        std::vector found{reduce_along(piece, axes, type, of_values)};
        if (reduction.finds)
          found.push_back(
              place_in_whole(reduce_along(piece, axes, type, reduction), box, array.shape(), axes));
        return found;
      });
  const Array& values = totals[0];
  if (extent_of(values.shape(), axes) == 1)
    return totals.back().reshape(reduced_shape(values.shape(), axes, false));
  Array best = reduce_along(values, axes, type, of_values);
  if (!reduction.finds) return best;
  const Array wins = (values == expand_dims(best, {axes.begin(), axes.end()})) | isnan(values);
  return min(where(wins, totals[1], INT64_MAX), {.axis = std::vector(axes.begin(), axes.end())});
}

}  // namespace kernlink
