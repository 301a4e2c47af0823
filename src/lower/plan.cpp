#include "lower/plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "base/shape.hpp"

namespace kernlink {
namespace {

using Walk = Plan::Stream::Walk;

/// Strides over `space`, whose last axis holds a vector's components if `width` is more than 1.
Plan::Axes broadcast_strides(const Shape& shape, const Shape& strides, int own_width, const Plan::Axes& space,
                             int width) {
  Plan::Axes result(space.size(), 0);
  const std::size_t first = space.size() - (width > 1 ? 1 : 0) - shape.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) result[first + axis] = strides[axis];
  }
  if (own_width > 1) result.back() = 1;
  return result;
}

bool repeats(const Plan::Stream& stream) { return std::ranges::count(stream.strides, 0) > 0; }

}  // namespace

Plan::Plan(const Graph& graph, const View* out, const Operator* combine, const WorkShape& shape)
    : graph(graph), combine(combine), stores(out != nullptr), shape(shape) {
  add_streams(out);
  if (extents.size() > 1) order_axes();
  merge_axes();
  if (stores && extents.size() > 1) find_crossing();
  if (shape.group > 1) choose_width();
  if (shape.group > 1 && side == 0) choose_accesses();
}

Plan::Plan(const Graph& graph, std::span<const int> order, int vector, const WorkShape& shape)
    : graph(graph), combine(nullptr), stores(false), shape(shape), vector(vector) {
  add_streams(nullptr);
  permute(order);
  merge_axes();
  if (shape.group > 1) choose_width();
  for (Stream& stream : streams)
    stream.packed = vector > 1 && stream.type.size() * vector <= shape.access_bytes && can_pack(stream);
}

void Plan::add_streams(const View* out) {
  const Node& root = *graph.steps.back().node;
  const int width = (out != nullptr ? out->dtype : root.dtype).width();
  const Shape& space = out != nullptr ? out->shape : root.shape;
  extents.assign(space.begin(), space.end());
  if (width > 1) extents.push_back(width);
  count = element_count(space) * width;

  streams.reserve(graph.buffers + 1);
  const auto add = [&](const View* view, DType type, const Shape& own_shape, const Shape& strides) {
    streams.push_back(
        {view, type.component(), broadcast_strides(own_shape, strides, type.width(), extents, width)});
  };
  if (out != nullptr) add(out, out->dtype, out->shape, out->strides);
  for (const auto& [node, inputs] : graph.steps) {
    if (node->kind == Node::Kind::buffer)
      add(node->view.get(), node->dtype, node->shape, node->view->strides);
    if (node->kind == Node::Kind::counter) add(nullptr, int64, node->shape, node->steps);
  }
}

/// Axes past those of `order` stay where they are.
void Plan::permute(std::span<const int> order) {
  const auto reorder = [&](Axes& values) {
    const Axes before = values;
    std::ranges::transform(order, values.begin(), [&](int axis) { return before[axis]; });
  };
  reorder(extents);
  for (Stream& stream : streams) reorder(stream.strides);
}

/// Follows the memory order of the first stream that has every axis, so that a transposed one is read in
/// order.
void Plan::order_axes() {
  const auto has_every_axis = [&](const Stream& stream) {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      if (extents[axis] > 1 && stream.strides[axis] == 0) return false;
    }
    return stream.view != nullptr;
  };
  const auto leader = std::ranges::find_if(streams, has_every_axis);
  if (leader == streams.end() || leader->view->contiguous) return;
  std::vector<int> order(extents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int axis) { return std::abs(leader->strides[axis]); });
  permute(order);
}

void Plan::merge_axes() {
  std::size_t rank = 0;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t extent = extents[axis];
    if (extent == 1) continue;
    const auto continues = [&](const Stream& stream) {
      return stream.strides[rank - 1] == stream.strides[axis] * extent;
    };
    if (rank > 0 && std::ranges::all_of(streams, continues)) {
      extents[rank - 1] *= extent;
    } else {
      extents[rank++] = extent;
    }
    for (Stream& stream : streams) stream.strides[rank - 1] = stream.strides[axis];
  }
  extents.resize(rank);
  extents.resize(std::max<std::size_t>(rank, 1), 1);
  Axes flat(extents.size());
  std::exclusive_scan(extents.rbegin(), extents.rend(), flat.rbegin(), std::int64_t{1}, std::multiplies());
  for (Stream& stream : streams) {
    stream.strides.resize(rank);
    stream.strides.resize(extents.size(), 1);
    const bool still = std::ranges::count(stream.strides, 0) == std::ssize(extents);
    stream.walk = stream.strides == flat ? Walk::flat : still ? Walk::fixed : Walk::strided;
  }
}

void Plan::find_crossing() {
  constexpr std::int64_t least_extent = 16, square_bytes = 20 << 10;
  const int rank = static_cast<int>(extents.size());
  const auto crosses_along = [&](const Stream& stream, int axis) {
    const std::int64_t across = std::abs(stream.strides[axis]);
    return stream.view != nullptr && across > 0 && across <= 2 &&
           std::abs(stream.strides.back()) >= least_extent;
  };
  for (int axis = rank - 2; axis >= 0 && extents.back() >= least_extent && count >= 4096; --axis) {
    std::int64_t bytes = 0;
    for (const Stream& stream : streams) bytes += crosses_along(stream, axis) ? stream.type.size() : 0;
    if (bytes == 0 || bytes * 32 * 32 > square_bytes || extents[axis] < least_extent) continue;
    side = bytes * 64 * 64 <= square_bytes && std::min(extents[axis], extents.back()) > 32 ? 64 : 32;
    for (Stream& stream : streams) {
      stream.crosses = crosses_along(stream, axis);
      if (stream.walk == Walk::flat) stream.walk = Walk::strided;
    }
    std::vector<int> order(rank - 1);
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
    return permute(order);
  }
}

void Plan::choose_width() {
  constexpr std::int64_t narrow_limit = (std::int64_t{1} << 31) - (1 << 24);
  narrow = extents.size() > 1 && count < narrow_limit;
  for (const Stream& stream : streams) {
    if (stream.view != nullptr)
      narrow = narrow && stream.view->storage->nbytes() / stream.type.size() < narrow_limit;
  }
}

bool Plan::can_pack(const Stream& stream) const {
  const auto aligned = [&](std::int64_t value) { return value % vector == 0; };
  if (stream.view == nullptr || stream.strides.back() != 1 || !aligned(stream.view->offset)) return false;
  return stream.walk == Walk::flat ||
         (aligned(extents.back()) && std::all_of(stream.strides.begin(), stream.strides.end() - 1, aligned));
}

void Plan::choose_accesses() {
  std::int64_t widest = 1;
  for (const Stream& stream : streams) {
    if (stream.view != nullptr && stream.walk != Walk::fixed) widest = std::max(widest, stream.type.size());
  }
  // The expression's code is repeated for each element that a lane holds, so a long one holds few.
  const int most_elements =
      static_cast<int>(std::bit_floor(std::clamp(256U / (graph.operations + 1), 4U, 32U)));
  vector = std::clamp(static_cast<int>(shape.access_bytes / widest), 1, most_elements);

  // Where a whole array cannot be read in packs, neighbouring lanes had better take neighbouring elements.
  const auto is_hindered = [&](const Stream& stream) {
    return stream.view && !repeats(stream) && !can_pack(stream);
  };
  items = std::clamp(most_elements / vector, 1, shape.items);
  if (std::ranges::any_of(streams, is_hindered)) items = std::min(std::exchange(vector, 1) * items, 8);
  for (Stream& stream : streams) stream.packed = vector > 1 && can_pack(stream);
}

std::string Plan::key() const {
  std::string key;
  key.reserve(128);
  const auto put = [&](auto... small) {
    const std::array bytes{static_cast<char>(small)...};
    key.append(bytes.data(), bytes.size());
  };
  put(extents.size(), streams.size(), vector, items, narrow, side, stores);
  key += combine != nullptr ? combine->name : "store";
  for (const Stream& stream : streams) {
    const std::int64_t step = stream.strides.back();
    put(0, stream.type.kind(), stream.walk, stream.packed, stream.crosses, step == 0 || step == 1 ? step : 2);
  }
  for (const auto& [node, inputs] : graph.steps) {
    put(0, node->kind, node->dtype.kind(), inputs[0], inputs[1], inputs[2]);
    if (node->function != nullptr) key += node->function->name;
  }
  return key;
}

std::int64_t Plan::groups(std::int64_t span) const {
  if (side == 0) return divided_up(count, span);
  const std::int64_t rows = extents[extents.size() - 2], columns = extents.back();
  return count / (rows * columns) * divided_up(rows, side) * divided_up(columns, side);
}

Plan::Layout Plan::layout(std::int64_t span) const {
  Layout words{count, span};
  for (const std::int64_t extent : extents) {
    words.push_back(extent);
    words.push_back(divisor_bits(narrow ? extent : 1));
  }
  for (const Stream& stream : streams) {
    words.push_back(stream.view != nullptr ? stream.view->offset : 0);
    for (const std::int64_t stride : stream.strides) words.push_back(stride);
  }
  // C has no empty arrays.
  if (streams.empty()) words.resize(words.size() + 1 + extents.size());
  return words;
}

}  // namespace kernlink
