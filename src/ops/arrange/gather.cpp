#include <algorithm>

#include "array/facts.hpp"
#include "array/lazy.hpp"
#include "array/masked.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "interpret/interpreter.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "kernlink/detail/operations.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink {
namespace {

/// The least and the greatest of some integers. It waits for the device, unless the host has them.
Bounds exact_bounds(const Array& indices) {
  const std::uint64_t version = version_of(indices);
  std::optional<Bounds> bounds = bounds_on_host(indices);
  if (!bounds) {
    const Array least = min(indices), greatest = max(indices);
    bounds = {wide_integer(least.item()), wide_integer(greatest.item())};
  }
  remember_bounds(indices, *bounds, version);
  return *bounds;
}

/// As `positions_of`, which a mask that is used again is spared.
Array positions_in_mask(const Array& mask, std::string_view name) {
  if (auto known = known_positions(mask)) return *known;
  const std::uint64_t version = version_of(mask);
  Array positions = positions_of(mask, name);
  remember_positions(mask, positions, version);
  return positions;
}

/// `indices` counted from the front. Throws IndexError for one that is outside the axis.
Array checked_positions(const Array& indices, const Shape& shape, int axis, std::string_view name) {
  const DType type = indices.dtype();
  if (indices.size() == 0) return indices.astype(int64);
  if (!type.is_integer() || type.width() > 1)
    fail<IndexError>("{}: an array of indices must hold integers, not {}", name, type.name());
  const std::int64_t length = shape[axis];
  const Bounds allowed{-length, length - 1};
  Bounds bounds = known_bounds(indices);
  if (!bounds.lie_within(allowed)) bounds = exact_bounds(indices);
  if (!bounds.lie_within(allowed)) {
    fail<IndexError>("{}: index {} is outside axis {} of shape {}", name,
                     bounds.high > allowed.high ? bounds.high : bounds.low, axis, shape_text(shape));
  }
  if (bounds.low >= 0) return plain(indices);
  const Array wide = indices.astype(int64);
  return where(wide < 0, wide + length, wide);
}

/// The coordinates of row-major positions.
std::vector<Array> unravelled(const Array& positions, const Shape& shape) {
  // Floats divide much more quickly than 64-bit integers, and half a step keeps the quotient clear of
  // rounding.
  const bool by_floats = positions.size() > most_interpreted_elements &&
                         element_count(shape) < std::int64_t{1} << 50 &&
                         settled_home(positions, {}).info().float64;
  std::vector<Array> coordinates(shape.size());
  Array outer = positions;
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    const std::int64_t extent = shape[axis];
    const Array next = by_floats ? ((outer + 0.5) * (1 / static_cast<double>(extent))).astype(int64)
                                 : floor_divide(outer, extent);
    coordinates[axis] = outer - next * extent;
    outer = next;
  }
  coordinates[0] = outer;
  for (std::size_t axis = 0; axis < shape.size() && positions.size() > 0; ++axis)
    remember_bounds(coordinates[axis], {0, shape[axis] - 1}, version_of(coordinates[axis]));
  return coordinates;
}

int axes_taken(const Pick& pick) {
  const auto* array = std::get_if<Array>(&pick);
  return array != nullptr && array->dtype() == bool_ ? array->ndim()
         : std::holds_alternative<NewAxis>(pick)     ? 0
                                                     : 1;
}

std::vector<Index> plain_indices(const std::vector<Pick>& picks) {
  std::vector<Index> indices;
  for (const Pick& pick : picks) {
    std::visit(
        [&]<class T>(const T& each) {
          if constexpr (std::is_same_v<T, Array>) {
            indices.insert(indices.end(), axes_taken(pick), Slice{});
          } else {
            indices.emplace_back(each);
          }
        },
        pick);
  }
  return indices;
}

void add_mask(std::vector<Positions>& positions, const Array& mask, const View& from, int axis,
              std::string_view name) {
  const int rank = mask.ndim();
  // As in NumPy, an empty axis of a mask fits any.
  const auto fits = [](std::int64_t own, std::int64_t extent) { return own == extent || own == 0; };
  if (!std::equal(mask.shape().begin(), mask.shape().end(), from.shape.begin() + axis, fits)) {
    fail<IndexError>("{}: a mask of shape {} does not fit shape {} from axis {}", name,
                     shape_text(mask.shape()), shape_text(from.shape), axis);
  }
  const Array flat = positions_in_mask(mask, name);
  bool even = true;
  for (int each = axis; each + 1 < axis + rank; ++each)
    even = even && from.strides[each] == from.strides[each + 1] * from.shape[each + 1];
  if (even) return positions.push_back({flat, rank > 0 ? from.strides[axis + rank - 1] : 0, mask.size()});
  for (const Array& coordinate : unravelled(flat, mask.shape())) {
    positions.push_back({coordinate, from.strides[axis], from.shape[axis]});
    ++axis;
  }
}

Array compact(const Array& values, const Array& mask) { return selected(values, {mask}, "gather").read(); }

bool is_array(const Pick& pick) { return std::holds_alternative<Array>(pick); }

}  // namespace

/// The arrays' broadcast axes stand in their place if they and the integers are all together, and else come
/// first.
Selection selected(const Array& array, const std::vector<Pick>& picks, std::string_view name) {
  std::vector<Array> arrays{array};
  for (const Pick& pick : picks) {
    if (const auto* each = std::get_if<Array>(&pick)) arrays.push_back(*each);
  }
  settled_home(arrays, name);
  const View& from = View::of(array, name);
  const View sliced = View::of(array.slice(plain_indices(picks)), name);
  View base{sliced.storage, sliced.dtype, {}, {}, sliced.offset};
  std::vector<Positions> positions;
  std::optional<std::size_t> place;
  int from_axis = 0;
  bool may_repeat = false;
  std::size_t sliced_axis = 0;
  const auto keep_axis = [&] {
    base.shape.push_back(sliced.shape[sliced_axis]);
    base.strides.push_back(sliced.strides[sliced_axis++]);
  };
  for (const Pick& pick : picks) {
    const auto* indices = std::get_if<Array>(&pick);
    if (indices != nullptr || std::holds_alternative<std::int64_t>(pick)) {
      place = !place || *place == base.shape.size() ? base.shape.size() : 0;
    } else {
      keep_axis();
    }
    if (indices != nullptr) {
      if (indices->dtype() == bool_) {
        add_mask(positions, *indices, from, from_axis, name);
      } else {
        positions.push_back({checked_positions(*indices, from.shape, from_axis, name),
                             from.strides[from_axis], from.shape[from_axis]});
        may_repeat = true;
      }
      sliced_axis += axes_taken(pick);
    }
    from_axis += axes_taken(pick);
  }
  while (sliced_axis < sliced.shape.size()) keep_axis();

  Shape common;
  for (auto& [values, stride, range] : positions) {
    try {
      common = broadcast_shapes(common, values.shape(), name);
    } catch (const ArgumentError& error) {
      throw IndexError(error.what());
    }
    for (std::size_t after = *place; after < base.shape.size(); ++after) values = along_last_axis(values, {});
  }
  base.shape.insert(base.shape.begin() + *place, common.begin(), common.end());
  base.strides.insert(base.strides.begin() + *place, common.size(), 0);
  checked_size(base.shape, base.dtype);
  return {std::move(base), std::move(positions), may_repeat, name};
}

std::vector<Pick> detail::with_ellipsis(std::vector<Pick> picks, std::optional<std::size_t> place, int rank) {
  for (const Pick& pick : picks) rank -= axes_taken(pick);
  if (!place) return picks;
  picks.insert(picks.begin() + *place, std::max(rank, 0), Slice{});
  // Standing for no axis, it still parts the arrays beside it, and so does a true index before them all.
  const auto joins = [&](std::size_t at) {
    return at < picks.size() && (is_array(picks[at]) || std::holds_alternative<std::int64_t>(picks[at]));
  };
  if (joins(*place - 1) && joins(*place) && std::ranges::any_of(picks, is_array))
    picks.insert(picks.begin(), full({}, true));
  return picks;
}

Array gather(const Array& array, const std::vector<Pick>& picks) {
  if (std::ranges::none_of(picks, is_array)) return array.slice(plain_indices(picks));
  if (picks.size() == 1) {
    const auto& mask = std::get<Array>(picks[0]);
    settled_home(std::array{array, mask}, "gather");
    if (auto selection = select_lazily(array, mask, compact)) return *std::move(selection);
  }
  return selected(array, picks, "gather").read();
}

void scatter(const Array& array, const std::vector<Pick>& picks, const Operand& value) {
  View::of(array, "assign").require_distinct("assign");
  if (std::ranges::none_of(picks, is_array)) return array.slice(plain_indices(picks)).assign(value);
  const auto* mask = picks.size() == 1 ? std::get_if<Array>(picks.data()) : nullptr;
  if (mask != nullptr && value.array() != nullptr && assign_under_mask(array, *mask, *value.array())) return;
  // One value under one mask needs no positions either, and so no wait.
  const bool is_one_value =
      value.scalar() != nullptr || (value.array()->ndim() == 0 && value.array()->dtype() == array.dtype());
  if (mask != nullptr && mask->dtype() == bool_ && mask->shape() == array.shape() && is_one_value &&
      View::of(array, "scatter").storage->initialized()) {
    const Array filler =
        value.scalar() != nullptr ? full({}, *value.scalar(), {array.dtype()}) : *value.array();
    return assign_where(array, *mask, filler);
  }
  selected(array, picks, "scatter").write(value);
}

Array take_along_axis(const Array& array, const Array& indices, const TakeOptions& options) {
  constexpr std::string_view name = "take_along_axis";
  const int axis = resolve_axis(options.axis.value_or(-1), array.shape(), name);
  if (indices.ndim() != array.ndim())
    fail("{}: shapes {} and {} differ in rank", name, shape_text(array.shape()), shape_text(indices.shape()));
  settled_home(std::array{array, indices}, name);
  return along_axis(array, checked_positions(indices, array.shape(), axis, name), axis, name).read();
}

std::vector<Array> nonzero(const Array& array) {
  require_numbers(array, "nonzero");
  if (array.ndim() == 0) fail("nonzero: an array of shape () has no positions");
  return unravelled(positions_of(as_type(array, bool_), "nonzero"), array.shape());
}

}  // namespace kernlink
