#include "kernlink/mpi/reduce.hpp"

#include <numeric>

#include "kernlink/create.hpp"
#include "kernlink/mpi/functions.hpp"
#include "traffic.hpp"

namespace kernlink::mpi {
namespace {

namespace kl = kernlink;

/// One reduction of a split array. Each rank reduces its own rows, and all then reduce what each has found.
class Reducer {
 public:
  /// Reduces the axes that it is given, and keeps them.
  using Step = std::function<Array(const Array&, const Axes&)>;

  Reducer(const SplitArray& array, const Axes& axes, std::string_view name, std::string_view more_facts = {})
      : name_(name), shape_(array.shape()), group_(Group::of(array.communicator())) {
    group_.together(name, [&] {
      const int ndim = array.local().ndim();
      axes_.resize(ndim);
      std::iota(axes_.begin(), axes_.end(), 0);
      axes_ = axes.list.value_or(axes_);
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
Reducer::Step step_of(Summing* function, DType type) {
  const DType working = type.component() == float16 ? float32.vector(type.width()) : type;
  return [=](const Array& part, const Axes& axes) { return function(part, {axes, true, working}); };
}

/// That of what `function` gives for such an array.
DType type_from(Summing* function, const SplitArray& array, const std::optional<DType>& asked = {}) {
  return function(zeros({0}, {array.dtype(), array.communicator().device()}), {.dtype = asked}).dtype();
}

Array plain(const SplitArray& array, const ReduceOptions& options, Plain* function, std::string_view name) {
  const Reducer reducer(array, options.axis, name);
  return reducer.finished(reducer.total(array, step_of(function)), options.keepdims);
}

Array totalled(const SplitArray& array, const SumOptions& options, Summing* function, std::string_view name) {
  const Reducer reducer(array, options.axis, name);
  const DType type = type_from(function, array, options.dtype);
  return reducer.finished(reducer.total(array, step_of(function, type)).astype(type), options.keepdims);
}

Array position(const SplitArray& array, const ReduceOptions& options, Plain* find, Plain* extreme,
               std::string_view name) {
  const Reducer reducer(array, options.axis, name);
  const std::int64_t before =
      reducer.crosses_ranks() ? array.rows().first * (reducer.count() / array.shape()[0]) : 0;
  const Array places = reducer.parts(
      array, [&](const Array& part, const Axes& axes) { return find(part, {axes, true}) + before; });
  if (!reducer.crosses_ranks()) return reducer.finished(places, options.keepdims);
  const Array values = reducer.parts(array, step_of(extreme));
  const Array wins = (values == extreme(values, {0, true})) | isnan(values);
  return reducer.finished(kl::min(kl::where(wins, places, INT64_MAX), {0, true}), options.keepdims);
}

/// The mean is found first, as on one device.
Array spread(const SplitArray& array, const VarianceOptions& options, bool root, std::string_view name) {
  const Reducer reducer(array, options.axis, name, fmt::format(" and ddof = {}", options.ddof));
  const DType type = type_from(kl::mean, array);
  const auto count = static_cast<double>(reducer.count());
  const SplitArray apart = array - reducer.total(array, step_of(kl::sum, type)) / count;
  const SplitArray squares = type.is_complex() ? square(real(apart)) + square(imag(apart)) : square(apart);
  const Array variance =
      reducer.total(squares, step_of(kl::sum, squares.dtype())) / std::max(count - options.ddof, 0.0);
  return reducer.finished(
      (root ? sqrt(variance) : variance).astype(type.is_complex() ? variance.dtype() : type),
      options.keepdims);
}

}  // namespace

Array sum(const SplitArray& array, const SumOptions& options) {
  return totalled(array, options, kl::sum, "sum");
}
Array prod(const SplitArray& array, const SumOptions& options) {
  return totalled(array, options, kl::prod, "prod");
}

Array mean(const SplitArray& array, const SumOptions& options) {
  const Reducer reducer(array, options.axis, "mean");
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
