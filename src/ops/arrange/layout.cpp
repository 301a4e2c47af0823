// The views that depend on how elements lie in memory.
#include "array/facts.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// A view of the storage of `array`, which is told in bytes.
Array placed_view(const Array& array, DType type, Shape shape, detail::Placement placement,
                  std::string_view name) {
  const std::shared_ptr<Storage>& storage = View::of(array, name).storage;
  if (checked_size(shape, type) == 0) return zeros(shape, beside(array, type));
  const std::int64_t unit = type.component().size();
  bool is_aligned = placement.offset % unit == 0;
  WideInteger first = placement.offset, last = first;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::int64_t& stride = placement.strides[axis];
    (stride < 0 ? first : last) += WideInteger{stride} * (shape[axis] - 1);
    is_aligned = is_aligned && (stride % unit == 0 || shape[axis] == 1);
    stride /= unit;
  }
  if (!is_aligned)
    fail("{}: the elements would not lie at multiples of {} bytes; copy the array first", name, unit);
  if (first < 0 || last + type.size() > storage->nbytes())
    fail("{}: a view of shape {} with these strides reaches outside the array's memory", name,
         shape_text(shape));
  return View::wrap({storage, type, std::move(shape), std::move(placement.strides), placement.offset / unit});
}

}  // namespace

Array reshape(const Array& a, Shape shape, const ReshapeOptions& options) {
  if (options.order == Order::K) fail("reshape: the order must be 'C', 'F' or 'A'");
  const Array result = runs_by_columns(a, options.order)
                           ? transpose(transpose(a).reshape({shape.rbegin(), shape.rend()}))
                           : a.reshape(std::move(shape));
  const bool is_view = View::of(result, {}).storage == View::of(a, {}).storage;
  if (options.copy == false && !is_view)
    fail("reshape: no view of this array has the shape {}, and copy is False", shape_text(result.shape()));
  return options.copy == true && is_view ? result.clone() : result;
}

Array ravel(const Array& a, Order order) {
  Array ordered = runs_by_columns(a, order) ? transpose(a) : a;
  if (order == Order::K) {
    const View& view = View::of(a, "ravel");
    std::vector<int> axes = resolve_axes(Axes(), view.shape, "ravel");
    std::ranges::stable_sort(axes, std::greater(), [&](int axis) { return std::abs(view.strides[axis]); });
    ordered = transpose(a, axes);
  }
  return flat(View::of(ordered, "ravel").contiguous ? ordered : ordered.clone());
}

Array view_as(const Array& a, DType dtype) {
  const View& view = View::of(a, "view");
  dtype = resolve_type(dtype, Precision::automatic, view.home());
  Shape shape = view.shape;
  detail::Placement placement = detail::placement_of(a);
  if (const std::int64_t size = view.dtype.size(); size != dtype.size()) {
    const bool has_no_gaps =
        !shape.empty() && (placement.strides.back() == size || shape.back() == 1 || view.size == 0);
    if (!has_no_gaps || shape.back() * size % dtype.size() != 0) {
      fail("view: the last axis of {} of shape {} is not a gapless run of whole elements of {}",
           view.dtype.name(), shape_text(shape), dtype.name());
    }
    shape.back() = shape.back() * size / dtype.size();
    placement.strides.back() = dtype.size();
  }
  return placed_view(a, dtype, std::move(shape), std::move(placement), "view");
}

Array as_strided(const Array& x, std::optional<Shape> shape, std::optional<Shape> strides) {
  detail::Placement placement = detail::placement_of(x);
  if (!shape) shape = x.shape();
  if (strides) {
    placement.strides = *strides;
  } else if (detail::is_row_major(x)) {
    checked_size(*shape, x.dtype());
    placement.strides = contiguous_strides(*shape, static_cast<int>(x.dtype().size()));
  }
  if (placement.strides.size() != shape->size())
    fail("as_strided: there are {} strides for shape {}", placement.strides.size(), shape_text(*shape));
  return placed_view(x, x.dtype(), *shape, std::move(placement), "as_strided");
}

Array Array::operator()(const Key& first) const { return gather(*this, {first.pick}); }

Array Array::operator()(const Key& first, const Key& second) const {
  return gather(*this, {first.pick, second.pick});
}

Array Array::operator()(const Key& first, const Key& second, const Key& third) const {
  return gather(*this, {first.pick, second.pick, third.pick});
}

Array Array::operator()(const Key& first, const Key& second, const Key& third, const Key& fourth) const {
  return gather(*this, {first.pick, second.pick, third.pick, fourth.pick});
}

}  // namespace kernlink
