#include "expr/plan.hpp"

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
    : graph(graph), combine(combine), shape(shape) {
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
  if (extents.size() > 1) order_axes();
  merge_axes();
  if (shape.group > 1) choose_accesses();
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
  std::vector<std::size_t> order(extents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t axis) { return std::abs(leader->strides[axis]); });
  const auto permute = [&](Axes& values) {
    const Axes before = values;
    std::ranges::transform(order, values.begin(), [&](std::size_t axis) { return before[axis]; });
  };
  permute(extents);
  for (Stream& stream : streams) permute(stream.strides);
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

void Plan::choose_accesses() {
  constexpr std::int64_t narrow_limit = (std::int64_t{1} << 31) - (1 << 24);
  std::int64_t widest = 1;
  narrow = extents.size() > 1 && count < narrow_limit;
  for (const Stream& stream : streams) {
    if (stream.view == nullptr) continue;
    if (stream.walk != Walk::fixed) widest = std::max(widest, stream.type.size());
    narrow = narrow && stream.view->storage->nbytes() / stream.type.size() < narrow_limit;
  }
  // The expression's code is repeated for each element that a lane holds, so a long one holds few.
  const int most_elements =
      static_cast<int>(std::bit_floor(std::clamp(256U / (graph.operations + 1), 4U, 32U)));
  vector = std::clamp(static_cast<int>(shape.access_bytes / widest), 1, most_elements);

  const auto can_pack = [&](const Stream& stream) {
    const auto aligned = [&](std::int64_t value) { return value % vector == 0; };
    if (stream.view == nullptr || stream.strides.back() != 1 || !aligned(stream.view->offset)) return false;
    return stream.walk == Walk::flat ||
           (aligned(extents.back()) &&
            std::all_of(stream.strides.begin(), stream.strides.end() - 1, aligned));
  };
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
  put(extents.size(), streams.size(), vector, items, narrow);
  key += combine != nullptr ? combine->name : "store";
  for (const Stream& stream : streams) {
    const std::int64_t step = stream.strides.back();
    put(0, stream.type.kind(), stream.walk, stream.packed, step == 0 || step == 1 ? step : 2);
  }
  for (const auto& [node, inputs] : graph.steps) {
    put(0, node->kind, node->dtype.kind(), inputs[0], inputs[1], inputs[2]);
    if (node->function != nullptr) key += node->function->name;
  }
  return key;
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
