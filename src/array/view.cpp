#include "array/view.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "array/masked.hpp"
#include "base/error.hpp"
#include "base/image_properties.hpp"
#include "base/image_views.hpp"
#include "base/recycling.hpp"
#include "base/shape.hpp"
#include "base/small_vector.hpp"
#include "base/spare_shapes.hpp"
#include "base/text.hpp"
#include "base/types.hpp"
#include "kernlink/detail/operations.hpp"

namespace kernlink {
namespace {

/// Python's rules: the first position and the number of positions.
std::pair<std::int64_t, std::int64_t> resolve_slice(const Slice& slice, std::int64_t extent) {
  const bool backwards = slice.step < 0;
  const std::int64_t lowest = backwards ? -1 : 0, highest = backwards ? extent - 1 : extent;
  const auto place = [&](std::optional<std::int64_t> position, std::int64_t otherwise) {
    return position ? std::clamp(*position < 0 ? *position + extent : *position, lowest, highest) : otherwise;
  };
  const std::int64_t start = place(slice.start, backwards ? highest : lowest);
  const std::int64_t stop = place(slice.stop, backwards ? lowest : highest);
  if (backwards ? stop >= start : stop <= start) return {0, 0};
  if (slice.step == 1) return {start, stop - start};
  return {start, (stop - start + (backwards ? 1 : -1)) / slice.step + 1};
}

/// The strides that walk the elements of `from` in the same order as `shape`, if there are any.
std::optional<Shape> strides_for(const View& from, const Shape& shape) {
  Shape strides(shape.size());
  // What is left of the run of evenly spaced elements that the axes are being cut from.
  std::int64_t length = 1, stride = 0;
  std::size_t next = from.shape.size();
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    while (length % shape[axis] != 0) {
      if (from.shape[--next] == 1) continue;
      if (length == 1) stride = from.strides[next];
      if (from.strides[next] != stride * length) return {};
      length *= from.shape[next];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    length /= shape[axis];
  }
  return strides;
}

template <class T>
struct ViewAllocator : Recycling<T> {
  ViewAllocator() = default;
  template <class Other>
  ViewAllocator(const ViewAllocator<Other>& /*other*/) {}

  void destroy(View* view) {
    view->recycle();
    view->~View();
  }
};

}  // namespace

std::vector<int> resolve_axes(std::vector<int> axes, const Shape& shape, std::string_view operation) {
  const int rank = static_cast<int>(shape.size());
  if (axes.empty()) {
    axes.resize(shape.size());
    std::iota(axes.rbegin(), axes.rend(), 0);
  }
  std::vector<bool> seen(shape.size());
  for (int& axis : axes) {
    if (axis < -rank || axis >= rank)
      fail<AxisError>("{}: shape {} has no axis {}", operation, shape_text(shape), axis);
    if (axis < 0) axis += rank;
    if (seen[axis]) fail("{}: axis {} is given twice", operation, axis);
    seen[axis] = true;
  }
  return axes;
}

bool View::same_elements(const View& other) const {
  return storage == other.storage && dtype == other.dtype && offset == other.offset && shape == other.shape &&
         strides == other.strides;
}

bool View::repeats() const {
  for (std::size_t axis = 0; axis < shape.size() && !contiguous; ++axis) {
    if (strides[axis] == 0 && shape[axis] > 1) return true;
  }
  return false;
}

void View::require_distinct(std::string_view operation) const {
  if (contiguous || size == 0 || (shape.size() == 1 && strides[0] != 0)) return;
  // From the shortest step to the longest, each must clear all that the shorter ones reach.
  SmallVector<std::pair<std::int64_t, std::int64_t>, 8> steps_and_extents;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) steps_and_extents.emplace_back(std::abs(strides[axis]), shape[axis]);
  }
  std::ranges::sort(steps_and_extents);
  std::int64_t reach = 0;
  for (const auto& [step, extent] : steps_and_extents) {
    if (step <= reach) {
      fail("{}: {} repeats its elements, so it cannot be written; clone it first", operation,
           step == 0 ? "a broadcast view" : "a view of overlapping windows");
    }
    reach += step * (extent - 1);
  }
}

const View& View::of_unusual(const Array& array, std::string_view operation) {
  if (!array.view_) fail("{}: the Array holds nothing; it was never assigned, or was moved from", operation);
  if (array.view_->selection) return of(compacted(*array.view_->selection), operation);
  array.view_->storage->require_loaded(operation);
  return *array.view_;
}

DType View::type_of(const Array& array, std::string_view operation) {
  if (is_uncompacted(array)) return array.view_->dtype;
  return of(array, operation).dtype;
}

Array View::of_selection(std::shared_ptr<Masked> selection, DType type) {
  Array array;
  array.view_ = std::make_shared<const View>(View{.dtype = type, .selection = std::move(selection)});
  return array;
}

void View::measure() {
  size = element_count(shape);
  contiguous = true;
  std::int64_t expected = dtype.width();
  for (std::size_t axis = shape.size(); axis-- > 0 && size > 0;) {
    contiguous = contiguous && (shape[axis] == 1 || strides[axis] == expected);
    expected *= shape[axis];
  }
  if (size == 0) offset = 0;
}

void View::recycle() noexcept {
  keep_spare(std::move(shape));
  keep_spare(std::move(strides));
}

Array View::wrap(View&& view) {
  view.measure();
  Array array;
  array.view_ = std::allocate_shared<View>(ViewAllocator<View>(), std::move(view));
  return array;
}

Array View::over(std::shared_ptr<Storage> storage, DType dtype, Shape shape,
                 const std::optional<ImageProperties>& image) {
  Shape strides = contiguous_strides(shape, dtype.width());
  return wrap({std::move(storage), dtype, std::move(shape), std::move(strides), 0, image});
}

Array View::fresh(DType dtype, Shape shape, Context* home, const std::optional<ImageProperties>& image) {
  auto storage =
      std::allocate_shared<Storage>(Recycling<Storage>(), checked_size(shape, dtype) * dtype.size(), home);
  return over(std::move(storage), dtype, std::move(shape), image);
}

bool View::renew(const Array& array, DType dtype, const Shape& shape, std::int64_t nbytes) {
  // `wrap` made it as an object that can be changed.
  auto& view = const_cast<View&>(*array.view_);
  if (!view.storage->renew(nbytes)) return false;
  if (view.dtype == dtype && std::ranges::equal(view.shape, shape, std::ranges::equal_to())) return true;
  view.dtype = dtype;
  view.shape = shape;
  view.strides = shape;
  set_contiguous_strides(view.strides, dtype.width());
  view.size = element_count(shape);
  return true;
}

Array Array::slice(const std::vector<Index>& indices) const {
  return View::wrap(View::of(*this, "slice").sliced(indices));
}

View View::sliced(std::span<const Index> indices) const {
  const View& from = *this;
  const auto picks = [](const Index& index) { return !std::holds_alternative<NewAxis>(index); };
  const auto count = std::ranges::count_if(indices, picks);
  if (count > std::ssize(from.shape)) {
    fail<IndexError>("slice: {} indices are too many for shape {}", count, shape_text(from.shape));
  }
  const auto drops = [](const Index& index) { return std::holds_alternative<std::int64_t>(index); };
  const std::size_t rank = from.shape.size() + indices.size() - count - std::ranges::count_if(indices, drops);
  View view{from.storage, from.dtype, spare_shape(rank), spare_shape(rank), from.offset};
  bool may_be_image = from.image.has_value();
  std::vector<AxisPick> image_picks;
  for (std::size_t next = 0, taken = 0; next < indices.size() || taken < from.shape.size(); ++next) {
    const Index index = next < indices.size() ? indices[next] : Slice{};
    if (!picks(index)) {
      view.shape.push_back(1);
      view.strides.push_back(0);
      may_be_image = false;
      continue;
    }
    const std::size_t axis = taken++;
    const std::int64_t extent = from.shape[axis], stride = from.strides[axis];
    if (const auto* position = std::get_if<std::int64_t>(&index)) {
      if (*position < -extent || *position >= extent) {
        fail<IndexError>("slice: index {} is outside axis {} of shape {}", *position, axis,
                         shape_text(from.shape));
      }
      const std::int64_t start = *position < 0 ? *position + extent : *position;
      view.offset += start * stride;
      if (may_be_image) image_picks.push_back({.extent = extent, .start = start, .drops_axis = true});
      continue;
    }
    const Slice& slice = std::get<Slice>(index);
    if (slice.step == 0) fail<IndexError>("slice: the step along axis {} is 0", axis);
    const auto [start, length] = resolve_slice(slice, extent);
    view.offset += start * stride;
    view.shape.push_back(length);
    view.strides.push_back(length > 1 ? stride * slice.step : stride);
    if (may_be_image) image_picks.push_back({extent, start, length, slice.step});
  }
  if (may_be_image) view.image = sliced_image(*from.image, image_picks);
  if (rank > from.shape.size()) checked_size(view.shape, view.dtype);
  view.measure();
  return view;
}

Array Array::reshape(Shape shape) const {
  const View& from = View::of(*this, "reshape");
  shape = reshaped(from.shape, std::move(shape));
  auto strides = from.contiguous ? contiguous_strides(shape, from.dtype.width()) : strides_for(from, shape);
  if (!strides) return clone().reshape(std::move(shape));
  return View::wrap({from.storage, from.dtype, std::move(shape), std::move(*strides), from.offset});
}

Array Array::components() const {
  View view = View::of(*this, "components");
  if (view.dtype.is_complex()) {
    view.dtype = real_type_of(view.dtype).vector(2);
    view.offset *= 2;
    for (std::int64_t& stride : view.strides) stride *= 2;
  }
  if (view.dtype.width() == 1) fail("components: {} is not a vector type", view.dtype.name());
  view.shape.push_back(view.dtype.width());
  view.strides.push_back(1);
  view.dtype = view.dtype.component();
  checked_size(view.shape, view.dtype);
  if (view.image) view.image->channel_axis = true;
  return View::wrap(std::move(view));
}

Array transpose(const Array& array, const Axes& order) {
  const View& from = View::of(array, "transpose");
  std::vector<int> axes = order.list.value_or(std::vector<int>());
  if (!order.list || !axes.empty()) axes = resolve_axes(std::move(axes), from.shape, "transpose");
  if (axes.size() != from.shape.size()) {
    fail("transpose: shape {} needs {} axes, not {}", shape_text(from.shape), from.shape.size(), axes.size());
  }
  View view = from;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    view.shape[axis] = from.shape[axes[axis]];
    view.strides[axis] = from.strides[axes[axis]];
  }
  if (from.image) view.image = transposed_image(*from.image, axes);
  return View::wrap(std::move(view));
}

Array flip(const Array& array, const Axes& axes) {
  if (axes.list && axes.list->empty()) return array.slice();
  std::vector<Index> indices(View::of(array, "flip").shape.size(), Slice{});
  for (const int axis : resolve_axes(axes.list.value_or(std::vector<int>()), array.shape(), "flip"))
    indices[axis] = Slice{.step = -1};
  return array.slice(indices);
}

Array detail::with_image(const Array& array, const std::optional<ImageProperties>& image) {
  View view = View::of(array, "as_image");
  view.image = image;
  return View::wrap(std::move(view));
}

Array as_image(const Array& array, const ImageOptions& options) {
  View view = View::of(array, "as_image");
  ImageProperties image =
      view.image ? *view.image : plain_image_properties(view.shape, view.dtype, "as_image");
  image.counts = false;
  if (options.range) {
    if (!(*options.range > 0) || std::isinf(*options.range)) {
      fail("as_image: the range must be positive and finite, not {}", *options.range);
    }
    image.range = *options.range;
    if (!view.image && view.dtype != bool_) image.depth = image.range > 255 ? 16 : 8;
  }
  view.image = image;
  return View::wrap(std::move(view));
}

}  // namespace kernlink
