#include <algorithm>

#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "ops/axes.hpp"

namespace kernlink {
namespace {

/// `name` is for errors, which give the shapes as the caller had them.
Array joined(const std::vector<Array>& arrays, int along, bool on_new_axis, std::string_view name) {
  if (arrays.empty()) fail("{}: there are no arrays to join", name);
  Context& context = settled_home(arrays, name);
  const Shape& first = arrays[0].shape();
  Shape shape = first;
  if (on_new_axis) shape.push_back(0);
  const int axis = resolve_axis(along, shape, name);
  if (on_new_axis) std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
  shape[axis] = 0;
  DType type = arrays[0].dtype();
  for (const Array& array : arrays) {
    Shape own = array.shape();
    if (!on_new_axis && own.size() == first.size()) own[axis] = first[axis];
    if (own != first) {
      fail("{}: shapes {} and {} {}", name, shape_text(first), shape_text(array.shape()),
           on_new_axis ? "differ" : fmt::format("differ in more than axis {}", axis));
    }
    shape[axis] += on_new_axis ? 1 : array.shape()[axis];
    type = supported_type(result_type(type, array.dtype()), &context);
    checked_size(shape, type);
  }
  if (element_count(shape) == 0) return zeros(shape, {type, context.device()});
  const Array result = View::fresh(type, shape, &context);
  std::int64_t at = 0;
  for (const Array& array : arrays) {
    const std::int64_t start = std::exchange(at, at + (on_new_axis ? 1 : array.shape()[axis]));
    part_along(result, axis, on_new_axis ? Index(start) : Slice{start, at}).assign(array);
  }
  return result;
}

}  // namespace

Array concat(const std::vector<Array>& arrays, const JoinOptions& options) {
  return joined(arrays, options.axis, false, "concat");
}

Array stack(const std::vector<Array>& arrays, const JoinOptions& options) {
  return joined(arrays, options.axis, true, "stack");
}

}  // namespace kernlink
