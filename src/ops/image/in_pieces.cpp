#include "ops/image/in_pieces.hpp"

#include <numeric>

#include "array/pieces.hpp"

namespace kernlink::image {
namespace {

/// Fills `piece` from the part of `samples` under `box`, which may pass their ends and then wraps around.
void take_around(Pieces& pieces, const Array& samples, const Box& box, const Array& piece) {
  for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
    const std::int64_t extent = samples.shape()[axis], start = (box.start[axis] + extent) % extent;
    if (start == box.start[axis] && start + box.extents[axis] <= extent) continue;
    const std::int64_t before_end = std::min(extent - start, box.extents[axis]);
    for (const auto& [from, to, length] : {std::array<std::int64_t, 3>{start, 0, before_end},
                                           {0, before_end, box.extents[axis] - before_end}}) {
      Box source = box, target{Shape(box.start.size()), box.extents};
      source.start[axis] = from, target.start[axis] = to;
      source.extents[axis] = target.extents[axis] = length;
      if (length > 0) take_around(pieces, samples, source, target.of(piece));
    }
    return;
  }
  piece.assign(pieces.take(box.of(samples)));
}

Array filter_in_pieces(const Subject& own, const Shape& reach, bool wraps, DType type, const Filter& filter) {
  Context& context = own.context();
  const Array& samples = own.samples;
  const Shape& shape = samples.shape();
  Pieces pieces(context, own.operation, {&samples, 1});
  const Array result = pieces.output(type, shape);

  const auto bytes_for = [&](Shape extents) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      extents[axis] = std::min(extents[axis] + 2 * reach[axis], shape[axis]);
    // A filter may copy its input, and keep its sums between two passes.
    return element_count(extents) *
           (2 * samples.dtype().size() + std::max<std::int64_t>(type.size(), 4) + type.size());
  };
  std::vector<int> order(shape.size() - (own.has_channels() ? 1 : 0));
  std::iota(order.begin(), order.end(), 0);
  Tiling tiling(shape);
  // Thin pieces are mostly halo, so the next axis is cut first.
  for (const std::int64_t thickness : {16, 4, 1}) {
    Shape least = reach;
    for (std::int64_t& extent : least) extent = std::max<std::int64_t>(extent * thickness, 1);
    const std::int64_t most = thickness == 16 ? pieces.quick_bytes(bytes_for(shape)) : pieces.most_bytes();
    tiling.shrink(order, least, [&](const Shape& steps) { return bytes_for(steps) <= most; });
  }
  for (const int axis : order) {
    if (tiling.steps[axis] + 2 * reach[axis] >= shape[axis]) tiling.steps[axis] = shape[axis];
  }

  pieces.run(tiling, [&](const Box& box) {
    // Where a piece reaches an end of the samples, the filter's own padding is the right one.
    Box outer = box, inner = box;
    bool passes_an_end = false;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const bool around = wraps && box.extents[axis] < shape[axis];
      const std::int64_t ahead = box.start[axis], behind = shape[axis] - ahead - box.extents[axis];
      inner.start[axis] = around ? reach[axis] : std::min(reach[axis], ahead);
      outer.start[axis] -= inner.start[axis];
      outer.extents[axis] += inner.start[axis] + (around ? reach[axis] : std::min(reach[axis], behind));
      passes_an_end = passes_an_end || (around && reach[axis] > std::min(ahead, behind));
    }
    const Array piece = passes_an_end ? View::fresh(samples.dtype(), outer.extents, &context)
                                      : pieces.take(outer.of(samples));
    if (passes_an_end) take_around(pieces, samples, outer, piece);
    pieces.put(inner.of(filter(Subject(piece, own.operation), {})), box.of(result));
  });
  return result;
}

}  // namespace

Array filter_all(const Subject& own, const Shape& reach, Padding::Mode padding, DType type,
                 const std::optional<Array>& out, const Filter& filter) {
  return Pieces::choose(
      Pieces::needed(own.context(), {&own.samples, 1}, own.samples.size() * type.size()),
      [&] { return filter(own, out); },
      [&] { return filter_in_pieces(own, reach, padding == Padding::Mode::wrap, type, filter); });
}

}  // namespace kernlink::image
