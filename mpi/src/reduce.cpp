#include "kernlink/mpi/reduce.hpp"

#include <cfloat>
#include <numeric>

#include "kernlink/create.hpp"
#include "kernlink/mpi/functions.hpp"
#include "traffic.hpp"

namespace kernlink::mpi {
namespace {

namespace kl = kernlink;

bool has_more_than_axes(const VarianceOptions& options) {
  return options.where || options.mean || options.dtype;
}
bool has_more_than_axes(const auto& options) { return options.where || options.initial; }

/// One reduction of a split array. Each rank reduces its own rows, and all then reduce what each has found.
class Reducer {
 public:
  /// Reduces the axes that it is given, and keeps them.
  using Step = std::function<Array(const Array&, const Axes&)>;

  template <class Options>
  Reducer(const SplitArray& array, const Options& options, std::string_view name,
          std::string_view more_facts = {})
      : name_(name), shape_(array.shape()), group_(Group::of(array.communicator())) {
    group_.together(name, [&] {
      if (has_more_than_axes(options))
        refuse("{}: a split array takes no `where`, `initial` or `mean`, nor a `dtype` for a variance", name);
      const int ndim = array.local().ndim();
      axes_.resize(ndim);
      std::iota(axes_.begin(), axes_.end(), 0);
      axes_ = options.axis.list.value_or(axes_);
      for (int& axis : axes_) {
        if (axis < -ndim || axis >= ndim)
          refuse("{}: shape ({}) has no axis {}", name, fmt::join(shape_, ", "), axis);
        axis = (axis + ndim) % ndim;
      }
      std::ranges::sort(axes_);
      group_.agree(name, fmt::format("the axes ({}){}", fmt::join(axes_, ", "), more_facts));
      return true;
    });
  }

  bool crosses_ranks() const { return !axes_.empty() && axes_[0] == 0 && shape_[0] > 0; }
  /// How many elements go into each result.
  std::int64_t count() const {
    return std::accumulate(axes_.begin(), axes_.end(), std::int64_t{1},
                           [&](std::int64_t all, int axis) { return all * shape_[axis]; });
  }

  /// What `step` makes of each rank's rows, one after another.
  Array parts(const SplitArray& array, const Step& step) const {
    const Array own = group_.together(name_, [&] {
      const bool idle = array.rows().count == 0 && shape_[0] > 0;
      return (idle ? rows_in(step(one_row(array), axes_), {}) : step(array.local(), axes_)).copy_to_host();
    });
    return shape_[0] == 0 ? own : gather(SplitArray(array.communicator(), own));
  }
  Array total(const SplitArray& array, const Step& step) const {
    const Array found = parts(array, step);
    return crosses_ranks() ? step(found, 0) : found;
  }
  Array finished(const Array& result, bool keepdims) const {
    return keepdims || axes_.empty() ? result : squeeze(result, axes_);
  }

 private:
  /// It stands in where a rank has no rows, to give the type and shape of the others' parts.
  static Array one_row(const SplitArray& array) {
    Shape shape = array.shape();
    shape[0] = 1;
    return zeros(shape, {array.dtype(), array.communicator().device()});
  }

  const std::string_view name_;
  const Shape shape_;
  Group& group_;
  std::vector<int> axes_;
};

using Plain = Array(const Array&, const ReduceOptions&);
using Summing = Array(const Array&, const SumOptions&);

Reducer::Step step_of(Plain* function) {
  return [=](const Array& part, const Axes& axes) { return function(part, {axes, true}); };
}

/// Halves are totalled as float32, as on one device.
DType working_type(DType type) { return type.component() == float16 ? float32.vector(type.width()) : type; }

Reducer::Step step_of(Summing* function, DType type) {
  return
      [=](const Array& part, const Axes& axes) { return function(part, {axes, true, working_type(type)}); };
}

/// That of what `function` gives for such an array.
DType type_from(Summing* function, const SplitArray& array, const std::optional<DType>& asked = {}) {
  return function(zeros({0}, {array.dtype(), array.communicator().device()}), {.dtype = asked}).dtype();
}

Array plain(const SplitArray& array, const ReduceOptions& options, Plain* function, std::string_view name) {
  const Reducer reducer(array, options, name);
  return reducer.finished(reducer.total(array, step_of(function)), options.keepdims);
}

Array position(const SplitArray& array, const ReduceOptions& options, Plain* find, Plain* extreme,
               std::string_view name) {
  const Reducer reducer(array, options, name);
  const std::int64_t before =
      reducer.crosses_ranks() ? array.rows().first * (reducer.count() / array.shape()[0]) : 0;
  const Array places = reducer.parts(
      array, [&](const Array& part, const Axes& axes) { return find(part, {axes, true}) + before; });
  if (!reducer.crosses_ranks()) return reducer.finished(places, options.keepdims);
  const Array values = reducer.parts(array, step_of(extreme));
  const Array wins = (values == extreme(values, {0, true})) | isnan(values);
  return reducer.finished(kl::min(kl::where(wins, places, INT64_MAX), {0, true}), options.keepdims);
}

/// The variance or its root, in `type`, of the real numbers that `reals_of` makes of each rank's rows. They
/// are measured from the least of them and scaled by a power of two to about 1, so that no sum overflows.
Array spread_of_reals(const Reducer& reducer, const SplitArray& array,
                      const std::function<Array(const Array&)>& reals_of, DType type, double ddof,
                      bool root) {
  const auto over_ranks = [&](const Reducer::Step& step, const std::function<Array(const Array&)>& terms_of) {
    const auto of_rows = [&](const Array& part, const Axes& axes) {
      return step(terms_of(reals_of(part)), axes);
    };
    return step(reducer.parts(array, of_rows), 0);
  };
  const auto as_they_are = [](const Array& reals) { return reals; };
  const Array least = over_ranks(step_of(kl::min), as_they_are),
              greatest = over_ranks(step_of(kl::max), as_they_are);
  const int widest = (type.component() == float32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 2;
  const Array half_range = greatest.astype(type) / 2 - least.astype(type) / 2;
  const Array scale = kl::exp2(kl::clip(-kl::round(kl::log2(half_range)), -widest, widest));

  const auto offsets = [&](const Array& reals) {
    // Floats would round large integers, so those are subtracted first.
    const DType wide = uint64.vector(type.width());
    if (reals.dtype().is_integer()) return (reals.astype(wide) - least.astype(wide)).astype(type);
    const Array shrink = kl::minimum(scale, 1), grow = kl::maximum(scale, 1);
    return (reals.astype(type) * shrink - least.astype(type) * shrink) * grow;
  };
  const auto count = static_cast<double>(reducer.count());
  const Array centre = over_ranks(step_of(kl::sum, type), offsets) / count;
  const auto squares = [&](const Array& reals) { return kl::square(offsets(reals) - centre); };
  Array variance = over_ranks(step_of(kl::sum, type), squares) / std::max(count - ddof, 0.0);
  if (least.dtype().is_integer()) return root ? kl::sqrt(variance) : variance;
  return root ? kl::sqrt(variance) / scale : variance / scale / scale;
}

Array spread(const SplitArray& array, const VarianceOptions& options, bool root, std::string_view name) {
  const Reducer reducer(array, options, name, fmt::format(" and ddof = {}", options.ddof));
  const auto on_one_rank = [&](const Array& part, const Axes& axes) {
    return (root ? kl::std : kl::var)(part, {axes, true, options.ddof});
  };
  if (!reducer.crosses_ranks()) return reducer.finished(reducer.parts(array, on_one_rank), options.keepdims);
  if (std::ranges::count(array.shape(), 0) > 0)
    return (root ? kl::std : kl::var)(zeros(array.shape(), {array.dtype(), array.communicator().device()}),
                                      options);

  const DType type = on_one_rank(zeros({0}, {array.dtype(), array.communicator().device()}), {}).dtype();
  const auto spread_of = [&](const std::function<Array(const Array&)>& reals_of) {
    return spread_of_reals(reducer, array, reals_of, working_type(type), options.ddof, root);
  };
  if (!array.dtype().is_complex())
    return reducer.finished(spread_of([](const Array& part) { return part; }).astype(type), options.keepdims);
  const Array along = spread_of([](const Array& part) { return kl::real(part); });
  const Array across = spread_of([](const Array& part) { return kl::imag(part); });
  return reducer.finished(root ? kl::hypot(along, across) : along + across, options.keepdims);
}

/// One rank's product may overflow where the whole does not. Such products are found again from logarithms.
Array mended_products(const Reducer& reducer, const SplitArray& array, const Array& products) {
  const Array sound = kl::isfinite(products) && products != 0;
  if (kl::all(sound).item<bool>()) return products;
  const DType type = products.dtype();
  const auto logarithms = [](const Array& part, const Axes& axes) {
    return kl::sum(kl::log2(kl::abs(part).astype(DType::Kind::real)), {axes, true});
  };
  const auto signs = [&](const Array& part, const Axes& axes) {
    return kl::prod(kl::sign(part.astype(type)), {axes, true});
  };
  const Array size = kl::exp2(kl::sum(reducer.parts(array, logarithms), {0, true}));
  const Array mended = (kl::prod(reducer.parts(array, signs), {0, true}) * size).astype(type);
  return kl::where(sound || kl::isnan(mended), products, mended);
}

}  // namespace

Array sum(const SplitArray& array, const SumOptions& options) {
  const Reducer reducer(array, options, "sum");
  const DType type = type_from(kl::sum, array, options.dtype);
  return reducer.finished(reducer.total(array, step_of(kl::sum, type)).astype(type), options.keepdims);
}

Array prod(const SplitArray& array, const SumOptions& options) {
  const Reducer reducer(array, options, "prod");
  const DType type = type_from(kl::prod, array, options.dtype);
  Array products = reducer.total(array, step_of(kl::prod, type));
  if (reducer.crosses_ranks() && (type.is_floating() || type.is_complex()) && type.width() == 1)
    products = mended_products(reducer, array, products);
  return reducer.finished(products.astype(type), options.keepdims);
}

Array mean(const SplitArray& array, const SumOptions& options) {
  const Reducer reducer(array, options, "mean");
  const DType type = type_from(kl::mean, array, options.dtype);
  const Array total = reducer.total(array, step_of(kl::sum, type));
  return reducer.finished((total / static_cast<double>(reducer.count())).astype(type), options.keepdims);
}

Array min(const SplitArray& array, const ReduceOptions& options) {
  return plain(array, options, kl::min, "min");
}
Array max(const SplitArray& array, const ReduceOptions& options) {
  return plain(array, options, kl::max, "max");
}
Array any(const SplitArray& array, const ReduceOptions& options) {
  return plain(array, options, kl::any, "any");
}
Array all(const SplitArray& array, const ReduceOptions& options) {
  return plain(array, options, kl::all, "all");
}

Array argmin(const SplitArray& array, const ReduceOptions& options) {
  return position(array, options, kl::argmin, kl::min, "argmin");
}
Array argmax(const SplitArray& array, const ReduceOptions& options) {
  return position(array, options, kl::argmax, kl::max, "argmax");
}

Array var(const SplitArray& array, const VarianceOptions& options) {
  return spread(array, options, false, "var");
}
Array std(const SplitArray& array, const VarianceOptions& options) {
  return spread(array, options, true, "std");
}

}  // namespace kernlink::mpi
