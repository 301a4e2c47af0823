#include "ops/arrange/selection.hpp"

#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"
#include "kernlink/ufunc.hpp"
#include "kernlink/views.hpp"
#include "ops/arrange/sort.hpp"
#include "ops/builtin.hpp"
#include "ops/reduce/exact_sums.hpp"

namespace kernlink {
namespace {

/// One group sorts fewer terms in less time than `with_exact_sums` waits.
constexpr std::int64_t least_added_exactly = 2049;

/// For each key below `limit`, one more than the last position at which `keys` has it, or 0.
Array last_places(const Array& keys, std::int64_t limit, std::string_view operation) {
  Context& context = settled_home(keys, operation);
  Array last = zeros({limit}, {int32, context.device()});
  const Array places = counter_array(keys.shape(), contiguous_strides(keys.shape(), 1), &context, int32) + 1;
  // Starting from the end, most of a key's repeats find that they have lost already.
  scatter_into(View::of(last, operation).storage, flip(keys), flip(places), {&operators::maximum}, operation);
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

  const OneStatement statement;
  Array values = components_of(value);
  Array places = offsets();
  const bool is_on_gpu = base_.home()->work_shape().group > 1;
  const bool order_matters = may_repeat_ && values.size() > 1;
  // A GPU's writes come in any order, and those to one address take turns.
  const bool is_crowded = places.size() > 4 * (base_.storage->nbytes() / values.dtype().size());
  if (is_on_gpu && (order_matters || is_crowded) && is_dense()) return write_from_last_places(values, places);
  if (is_on_gpu && order_matters) {
    const Array last = is_last_of_its_kind();
    places = where(base_.dtype.width() > 1 ? along_last_axis(last, {}) : last, places, -1);
  }
  scatter_into(base_.storage, std::move(places), std::move(values), {.in_order = order_matters && !is_on_gpu},
               operation_);
}

Array Selection::components_of(const Operand& value) const {
  const DType type = base_.dtype.component();
  if (const Scalar* number = value.scalar()) {
    if (!number_bytes(*number, type))
      fail<OverflowError>("{}: {} cannot hold the value {}", operation_, type.name(), scalar_text(*number));
    return constant_array(*number, type, {}, base_.home());
  }
  const Array given = without_leading_ones(*value.array(), base_.shape.size());
  const int width = given.dtype().width();
  if (width > 1 && width != base_.dtype.width())
    fail("{}: a value of {} does not fit an array of {}", operation_, given.dtype().name(),
         base_.dtype.name());
  settled_home(std::array{View::wrap(base_), given}, operation_);
  const Array values = converted_lazily(given, type, operation_);
  if (width > 1) return values.components();
  return base_.dtype.width() > 1 ? along_last_axis(values, {}) : values;
}

/// A `where` may change the bytes of a bool or of a float16 that it keeps.
bool Selection::is_dense() const {
  const std::int64_t count = element_count(base_.shape) * base_.dtype.width();
  return base_.storage->nbytes() / base_.dtype.component().size() <= 2 * count && count < INT32_MAX &&
         base_.storage->initialized() && !base_.storage->shared() && base_.dtype != bool_ &&
         base_.dtype != float16;
}

/// Each component of the storage fetches the last value that names it. That is a read at random, which a GPU
/// makes in half the time of a write.
void Selection::write_from_last_places(const Array& values, const Array& offsets) const {
  const DType type = base_.dtype.component();
  const Array all = View::over(base_.storage, type, {base_.storage->nbytes() / type.size()});
  const Array last = last_places(offsets, all.size(), operation_);
  const Array row = broadcast_to(values, offsets.shape()).reshape({-1});
  assign_where(all, last != 0, picked(row, maximum(last - 1, 0), operation_));
}

void Selection::combine(const Operator& function, const Array& values) const {
  if (element_count(base_.shape) == 0) return;
  Context& context = *base_.home();
  const int group = context.work_shape().group;
  if (group == 1) {
    const OneStatement statement;
    return scatter_into(base_.storage, offsets(), values.astype(base_.dtype), {&function, true}, operation_);
  }
  const std::int64_t limit = base_.storage->nbytes() / base_.dtype.size();
  if (&function == &operators::add && is_dense() && element_count(base_.shape) >= least_added_exactly) {
    const Array terms = broadcast_to(as_type(values, base_.dtype), base_.shape);
    const Array all = View::over(base_.storage, base_.dtype, {limit});
    // It is one statement, so it undoes no write that another thread makes to the other elements.
    if (const auto totals = with_exact_sums(all, offsets(), terms, operation_))
      return assign_where(all, *totals != all, *totals);
  }
  const auto [places, order] = sorted_keys(offsets().reshape({-1}), limit, operation_);
  const Array terms =
      picked(broadcast_to(values.astype(base_.dtype), base_.shape).reshape({-1}), order, operation_);
  // They are stored, since they may be computed from the array that is written.
  evaluate(terms, places);
  constexpr std::int64_t block = 256;
  const bool takes_blocks = places.size() >= 16 * block && among(function.name, "fmax fmin maximum minimum");
  Array blocks;
  if (takes_blocks) {
    const Array whole = terms.slice(Slice{0, terms.size() / block * block}).reshape({-1, block});
    blocks = addressable(context, ufunc::reduce(function.name, whole, {.axis = 1, .dtype = base_.dtype}));
  }
  struct {
    std::int64_t count;
  } const arguments{places.size()};
  Builtin(context, operation_, "ops/arrange/combine.kl", group)
      .define("Offset", places.dtype())
      .define("BLOCK", takes_blocks ? block : 0)
      .input(terms, base_.dtype, 1, {&function})
      .launch(divided_up(places.size(), group),
              {{storage_of(View::wrap(base_)), Access::write}, {places}, {blocks}}, arguments);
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
  if (limit <= 8 * std::max<std::int64_t>(keys.size(), 1 << 16) && keys.size() < INT32_MAX) {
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
