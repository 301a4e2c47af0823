#include <cmath>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "expr/execute.hpp"
#include "expr/lazy.hpp"
#include "kernlink/create.hpp"

namespace kernlink {
namespace {

/// Combines the elements of `array` into one of `type`. Nothing changes a value by being combined with
/// `identity`.
Array reduce_all(const Array& array, std::string_view name, const Operator& combine, double identity,
                 DType type) {
  const View& view = View::of(array, name);
  if (combine.code_for(type).empty())
    fail("{} does not take {}, which has no order", name, view.dtype.name());
  if (view.size == 0) {
    if (identity != 0) fail("{}: the array is empty, and there is no {} of nothing", name, name);
    return zeros(
        {}, {.dtype = type, .device = view.home() != nullptr ? std::optional(array.device()) : std::nullopt});
  }
  if (type.width() > 1) {
    Array totals = View::fresh(type, {}, nullptr);
    std::vector<Index> picked(view.shape.size() + 1, Slice{});
    for (std::int64_t component = 0; component < type.width(); ++component) {
      picked.back() = component;
      totals.components().slice(component).assign(
          reduce_all(array.components().slice(picked), name, combine, identity, type.component()));
    }
    return totals;
  }
  const DType working = type == float16 ? float32 : type;
  const NodePtr start = constant_node(nearest(identity, working), working);
  while (true) {
    const auto [node, premise] = term_of(array, name);
    view.storage->settle_on(context_for(*node, view.home()));
    if (const auto total = reduce(*view.home(), {cast_node(node, working), premise}, combine, *start)) {
      return working == type ? *total : total->astype(type);
    }
  }
}

}  // namespace

Array sum(const Array& array) {
  const DType own = View::of(array, "sum").dtype;
  const DType wide = (own.is_unsigned_integer() ? uint64 : int64).vector(own.width());
  return reduce_all(array, "sum", operators::add, 0, Operator::category(own) <= 1 ? wide : own);
}

Array min(const Array& array) {
  return reduce_all(array, "min", operators::minimum, INFINITY, View::of(array, "min").dtype);
}

Array max(const Array& array) {
  return reduce_all(array, "max", operators::maximum, -INFINITY, View::of(array, "max").dtype);
}

}  // namespace kernlink
