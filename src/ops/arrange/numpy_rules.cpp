#include "kernlink/detail/numpy_rules.hpp"

#include <algorithm>
#include <cmath>

#include "array/direct.hpp"
#include "array/masked.hpp"
#include "base/interrupt.hpp"
#include "kernlink/detail/operations.hpp"
#include "ops/compose.hpp"

namespace kernlink::detail {
namespace {

bool is_only_on_host(const View& view) {
  return !view.storage->pending() && !view.storage->has_device_side();
}

Array copy_of_element(const View& element) {
  element.storage->require_values("an element");
  // A pending copy costs no launch of its own, and fuses with what follows. But a large array that is on the
  // host would be uploaded for it.
  constexpr std::int64_t small_bytes = 4096;
  Array copy;
  if (element.storage->nbytes() > small_bytes && is_only_on_host(element)) {
    const Array one = View::wrap(element);
    may_wait([&] { copy = load(one.get(), beside(one, element.dtype)); });
  } else {
    copy = converted_lazily(element, element.dtype, "an element");
  }
  View::of(copy, {}).storage->set_role(Role::element);
  return copy;
}

}  // namespace

Array element_copy(const Array& element) { return copy_of_element(View::of(element, "an element")); }

Array subscripted(const Array& array, std::span<const Index> indices) {
  const View& whole = View::of(array, "slice");
  if (const auto element = direct::element_of(whole, indices)) {
    if (Array copy = direct::copy_of(*element); !View::is_empty_handle(copy)) {
      View::of(copy, {}).storage->set_role(Role::element);
      return copy;
    }
  }
  View view = whole.sliced(indices);
  if (view.shape.empty()) return copy_of_element(view);
  Array picked = View::wrap(std::move(view));
  return is_number(array) ? picked.clone() : picked;
}

void assign_subscripted(const Array& array, std::span<const Index> indices, const Operand& value) {
  const View& whole = View::of(array, "assign");
  whole.require_distinct("assign");
  if (const auto element = direct::element_of(whole, indices); element && direct::assign(*element, value))
    return;
  View view = whole.sliced(indices);
  assign_to(view, value);
  view.recycle();
}

void require_distinct(const Array& array, std::string_view operation) {
  View::of(array, operation).require_distinct(operation);
}

Placement placement_of(const Array& array) {
  const View& view = View::of(array, "strides");
  Placement placement{view.byte_offset(), view.strides};
  for (std::int64_t& stride : placement.strides) stride *= view.dtype.component().size();
  return placement;
}

Scalar assignable(const Scalar& number, DType type) {
  if (type == bool_) return std::visit([]<class T>(T value) { return value != T{}; }, number.value());
  const auto* real = std::get_if<double>(&number.value());
  if (real != nullptr && type.is_integer()) return std::trunc(*real);
  return number;
}

bool is_same_view(const Array& a, const Array& b) { return View::is_same_handle(a, b); }

bool is_row_major(const Array& array) { return View::of(array, "flags").contiguous; }

bool is_column_major(const Array& array) { return is_row_major(transpose(plain(array))); }

bool owns_storage(const Array& array) { return View::of(array, "flags").whole(); }

bool is_writable(const Array& array) {
  const View& view = View::of(array, "flags");
  try {
    view.require_distinct("flags");
    view.storage->require_writable("flags");
  } catch (const ArgumentError&) {
    return false;
  }
  return true;
}

bool is_number(const Array& array) {
  if (is_uncompacted(array)) return false;
  const Role role = View::of(array, "an operand").storage->role();
  return role == Role::number || role == Role::element;
}

Array computed(Array array) {
  if (is_uncompacted(array)) return array;
  const View& view = View::of(array, "a result");
  if (view.shape.empty() && view.storage->role() == Role::array) view.storage->set_role(Role::number);
  return array;
}

Array view_or_copy(const Array& source, const Array& view) {
  return is_number(source) && !is_same_view(source, view) ? computed(view.clone()) : view;
}

bool share_storage(const Array& a, const Array& b) {
  return !is_uncompacted(a) && !is_uncompacted(b) && View::of(a, {}).storage == View::of(b, {}).storage;
}

Array new_result(const Array& result) {
  if (is_uncompacted(result)) return result;
  if (View::of(result, "a result").contiguous) return computed(result);
  // The copy is pending, so an expression that uses it reads the result where it lies.
  return with_image(copied(result), result.image());
}

Array real_view(const Array& array) {
  if (is_number(array)) return computed(real(array));
  return array.dtype().is_complex() ? part_along(array.components(), array.ndim(), 0) : array;
}

Array imag_view(const Array& array) {
  if (is_number(array)) return computed(imag(array));
  if (array.dtype().is_complex()) return part_along(array.components(), array.ndim(), 1);
  return broadcast_to(zeros({}, beside(array, array.dtype())), array.shape());
}

Array subscripted(const Array& array, const Subscript& subscript) {
  Array picked = gather(array, subscript.picks);
  if (is_uncompacted(picked)) return picked;
  const bool is_element = picked.ndim() == 0 && !subscript.has_ellipsis;
  if (!share_storage(picked, array)) return is_element ? computed(picked) : picked;
  if (is_element) return element_copy(picked);
  return subscript.has_array || is_number(array) ? picked.clone() : picked;
}

}  // namespace kernlink::detail
