#include "ops/arrange/selection.hpp"

#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"
#include "kernlink/views.hpp"
#include "ops/arrange/sort.hpp"
#include "ops/builtin.hpp"

namespace kernlink {
namespace {

/// For each key below `limit`, one more than the last position at which `keys` has it, or 0.
Array last_places(const Array& keys, std::int64_t limit, std::string_view operation) {
  Context& context = settled_home(keys, operation);
  const int group = context.work_shape().group;
  Array last = zeros({limit}, {uint32, context.device()});
  struct {
    std::int64_t count, span, groups;
  } const arguments{keys.size(), 4 * group, divided_up(keys.size(), 4 * group)};
  Builtin(context, operation, "ops/arrange/last_places.kl", group)
      .input(keys, int64, 1)
      .launch(arguments.groups, {{last, Access::write}}, arguments);
  return last;
}

}  // namespace

void Selection::write(const Operand& value) const {
  const Array* array = value.array();
  if (array != nullptr && !stretches(without_leading_ones(*array, base_.shape.size()).shape(), base_.shape)) {
    fail("{}: a value of shape {} does not fit a selection of shape {}", operation_,
         shape_text(array->shape()), shape_text(base_.shape));
  }
  if (element_count(base_.shape) == 0) return;
  // The copy converts and broadcasts the values, and keeps them apart from what is written.
  const bool one_value = base_.dtype.width() == 1 && (array == nullptr || array->size() == 1);
  const Array values = View::fresh(base_.dtype, one_value ? Shape{} : base_.shape, base_.home());
  values.assign(value);

  const OneStatement statement;
  Array places = offsets();
  Move kind = one_value ? Move::fill : Move::scatter;
  if (may_repeat_ && !one_value && base_.home()->work_shape().group == 1) {
    kind = Move::scatter_in_order;
  } else if (may_repeat_ && !one_value && is_dense()) {
    return write_from_last_places(values, places);
  } else if (may_repeat_ && !one_value) {
    // A GPU's writes come in any order, so those that a later one would replace are left out.
    const Array last = is_last_of_its_kind();
    places = where(base_.dtype.width() > 1 ? along_last_axis(last, {}) : last, places, -1);
  }
  // The positions may be read from the array that is written. Storage that is shared gives no sign of that.
  if (base_.storage->shared()) evaluate(places);
  move(kind, storage_of(View::wrap(base_)), values, places);
}

/// A `where` may change the bytes of a bool or of a float16 that it keeps.
bool Selection::is_dense() const {
  const std::int64_t count = element_count(base_.shape) * base_.dtype.width();
  return base_.storage->nbytes() / base_.dtype.component().size() <= 2 * count && count < UINT32_MAX &&
         base_.storage->initialized() && !base_.storage->shared() && base_.dtype != bool_ &&
         base_.dtype != float16;
}

/// Each component of the storage fetches the last value that names it. That is a read at random, which a GPU
/// makes in half the time of a write.
void Selection::write_from_last_places(const Array& values, const Array& offsets) const {
  const DType type = base_.dtype.component();
  const auto all_of = [&](const std::shared_ptr<Storage>& storage) {
    return View::over(storage, type, {storage->nbytes() / type.size()});
  };
  const Array all = all_of(base_.storage), last = last_places(offsets, all.size(), operation_);
  const Array places = last - (last != 0).astype(uint32);
  assign_where(all, last != 0, picked(all_of(View::of(values, operation_).storage), places, operation_));
}

void Selection::combine(const Operator& function, const Array& values) const {
  if (element_count(base_.shape) == 0) return;
  Context& context = *base_.home();
  const int group = context.work_shape().group;
  // The copies are stored, since they may be computed from the array that is written.
  Array terms = broadcast_to(values.astype(base_.dtype), base_.shape), places = offsets().reshape({-1});
  if (group > 1) {
    const std::int64_t limit = base_.storage->nbytes() / base_.dtype.size();
    const auto [sorted, order] = sorted_keys(places, limit, operation_);
    terms = picked(terms.reshape({-1}), order, operation_);
    places = sorted;
  }
  evaluate(terms, places);
  struct {
    std::int64_t count;
  } const arguments{places.size()};
  Builtin(context, operation_, "ops/arrange/combine.kl", group)
      .define("Offset", places.dtype())
      .input(terms, base_.dtype, 1, {&function})
      .launch(group > 1 ? divided_up(places.size(), group) : 1,
              {{storage_of(View::wrap(base_)), Access::write}, {places}}, arguments);
}

Array Selection::offsets() const {
  const int width = base_.dtype.width();
  Shape shape = base_.shape, steps = base_.strides;
  if (width > 1) shape.push_back(width), steps.push_back(1);
  Array offsets = counter_array(shape, steps, base_.home()) + base_.offset;
  for (const auto& [values, stride, range] : positions_) {
    const Array wide = values.astype(int64);
    offsets = offsets + (width > 1 ? along_last_axis(wide, {}) : wide) * stride;
  }
  return offsets;
}

Array Selection::is_last_of_its_kind() const {
  // Two choices name the same elements if they move the base equally far.
  Array distance = zeros({}, {int64, base_.home()->device()});
  for (const auto& [values, stride, range] : positions_)
    distance = distance + values.astype(int64) * std::abs(stride);
  const Array keys = distance.reshape({-1});
  const std::int64_t limit = base_.storage->nbytes() / base_.dtype.component().size();
  if (limit <= 8 * std::max<std::int64_t>(keys.size(), 1 << 16) && keys.size() < UINT32_MAX) {
    const Array places = picked(last_places(keys, limit, operation_), keys, operation_);
    return (places == counter_array(keys.shape(), {1}, base_.home()) + 1).reshape(distance.shape());
  }
  const Array last = ones(keys.shape(), {bool_, keys.device()});
  if (keys.size() > 1) {
    // The sort is stable, so the last of equal keys stays last.
    const auto [sorted, order] = sorted_keys(keys, limit, operation_);
    const Slice all_but_last{0, -1};
    const Selection each(View::of(broadcast_to(last.slice(0), {keys.size() - 1}), operation_),
                         {{order.slice(all_but_last), 1, keys.size()}}, false, operation_);
    each.write(sorted.slice(all_but_last) != sorted.slice(Slice{1}));
  }
  return last.reshape(distance.shape());
}

void Selection::move(Move kind, const Array& to, const Array& from, const Array& offsets) const {
  Context& context = *base_.home();
  const int group = context.work_shape().group;
  std::int64_t span = group == 1 ? 16384 : 4 * group;
  if (kind == Move::scatter_in_order) span = offsets.size();
  struct {
    std::int64_t count, span, step;
  } const arguments{offsets.size(), span, kind == Move::fill ? 0 : 1};
  Builtin(context, operation_, "ops/arrange/scatter.kl", group)
      .input(offsets, int64, 1)
      .define("LOOKS_FIRST",
              kind == Move::fill && group > 1 && base_.dtype != complex128 && arguments.count > 4 * to.size())
      .spell("Item", base_.dtype == complex128 ? "kl_complex128"
                                               : fmt::format("kl_uint{}", 8 * base_.dtype.component().size()))
      .launch(divided_up(arguments.count, arguments.span), {{to, Access::write}, {from}}, arguments);
}

Selection along_axis(const Array& array, const Array& positions, int axis, std::string_view operation) {
  settled_home(std::array{array, positions}, operation);
  View base = View::of(array, operation);
  const std::int64_t stride = base.strides[axis], range = base.shape[axis];
  base.shape[axis] = 1;
  const Shape shape = broadcast_shapes(base.shape, positions.shape(), operation);
  for (std::size_t each = 0; each < base.shape.size(); ++each) {
    if (base.shape[each] == 1) base.strides[each] = 0;
  }
  base.strides.insert(base.strides.begin(), shape.size() - base.shape.size(), 0);
  base.shape = shape;
  return {std::move(base), {{positions, stride, range}}, false, operation};
}

}  // namespace kernlink
