// Evenly spaced values, and grids of coordinates.
#include <cmath>

#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// The samples between arrays or complex numbers, along a new first axis.
Array samples_between(const Operand& start, const Operand& stop, const Array& positions,
                      std::int64_t intervals, bool endpoint) {
  const DType type = result_type(common_type(std::array{start, stop}), 0.0);
  const Array first = as_assigned(start, supported_beside(positions, type));
  const Array last = as_assigned(stop, first.dtype());
  const Array step = (last - first) / intervals;
  const Array counted = laid_along(positions, 0, step.ndim() + 1);
  const Array values = counted.astype(real_type_of(step.dtype())) * step + first;
  return endpoint ? where(counted == intervals, last, values) : values;
}

Array samples_between(double start, double stop, const Array& positions, std::int64_t intervals,
                      bool endpoint) {
  // The distance between the ends may overflow where that between their halves does not.
  const double factor = std::isfinite(stop - start) ? 1 : 2;
  Array values =
      positions * ((stop / factor - start / factor) / static_cast<double>(intervals)) + start / factor;
  if (factor != 1) values = values * factor;
  return endpoint ? where(positions == intervals, stop, values) : values;
}

/// An end of a sequence in `type`, which must hold it.
double checked_end(const Scalar& end, DType type) {
  const double value = as_double(end, "linspace");
  if (!std::isfinite(value)) fail("linspace: {} is not a finite real number", value);
  require_fits(type.is_integer() ? std::floor(value) : value, type, "linspace");
  return value;
}

}  // namespace

Array linspace(const Operand& start, const Operand& stop, std::int64_t num, const LinspaceOptions& options) {
  if (num < 0) fail("linspace: the count {} is negative", num);
  Context* home = home_on(options.device);
  const std::int64_t intervals = std::max<std::int64_t>(options.endpoint ? num - 1 : num, 1);
  const Array positions = counter_array({num}, {1}, home);
  const auto is_real_number = [](const Operand& end) {
    return end.scalar() != nullptr && !end.scalar()->dtype().is_complex();
  };
  DType type = resolve_type(options.dtype.value_or(DType::Kind::real), options.precision, home);
  if (type.width() > 1) fail("linspace: {} is a vector type, which has no such sequence", type.name());
  Array values;
  if (is_real_number(start) && is_real_number(stop)) {
    values = samples_between(checked_end(*start.scalar(), type), checked_end(*stop.scalar(), type), positions,
                             intervals, options.endpoint);
  } else {
    values = samples_between(start, stop, positions, intervals, options.endpoint);
    if (!options.dtype) type = values.dtype();
  }
  return moveaxis(type.is_integer() ? floor(values) : values, {0}, {options.axis}).astype(type);
}

Array logspace(const Operand& start, const Operand& stop, std::int64_t num, const LogspaceOptions& options) {
  // The axes of the ends line up with those of the base.
  const int rank = as_array(options.base).ndim();
  const Operand first = rank > 0 ? with_rank(as_array(start), rank) : start;
  const Array exponents =
      linspace(first, stop, num, {.endpoint = options.endpoint, .device = options.device});
  const Array powers = moveaxis(pow(options.base, exponents), {0}, {options.axis});
  return powers.astype(options.dtype.value_or(powers.dtype()));
}

Array geomspace(const Operand& start, const Operand& stop, std::int64_t num, const LinspaceOptions& options) {
  for (const Operand& end : {start, stop}) {
    const bool has_zero = end.array() != nullptr
                              ? !all(*end.array()).item<bool>()
                              : detail::assignable(*end.scalar(), bool_).value() == Scalar::Value(false);
    if (has_zero) fail("geomspace: a geometric sequence cannot include zero");
  }
  DType type = result_type(result_type(dtype_in(start), dtype_in(stop)), options.dtype.value_or(float64));
  type = supported_type(result_type(type, 0.0), home_on(options.device));
  const Array first = as_assigned(start, type), last = as_assigned(stop, type), turn = sign(first);
  const Array exponents = linspace(log10(first / turn), log10(last / turn), num,
                                   {.endpoint = options.endpoint, .device = options.device});
  // The ends are exact.
  const Array counted = laid_along(positions_beside(exponents, num), 0, exponents.ndim());
  Array values = pow(10.0, exponents) * turn;
  if (options.endpoint) values = where(counted == num - 1, last, values);
  values = moveaxis(where(counted == 0, first, values), {0}, {options.axis});
  return values.astype(options.dtype.value_or(type));
}

std::vector<Array> meshgrid(const std::vector<Array>& xi, const MeshgridOptions& options) {
  const int rank = static_cast<int>(xi.size());
  const bool swaps = options.indexing == GridIndexing::xy && rank > 1;
  std::vector<Array> grids;
  grids.reserve(xi.size());
  for (int axis = 0; axis < rank; ++axis)
    grids.push_back(laid_along(xi[axis], swaps && axis < 2 ? 1 - axis : axis, rank));
  if (!options.sparse) grids = broadcast_arrays(grids);
  if (options.copy) std::ranges::transform(grids, grids.begin(), copied);
  return grids;
}

Array indices(const Shape& dimensions, const ArrayOptions& options) {
  const std::int64_t rank = std::ssize(dimensions);
  Shape shape = dimensions;
  shape.insert(shape.begin(), rank);
  const auto along = [&](int axis) {
    return counter_array(shape, with_extent(Shape(shape.size(), 0), axis, 1), home_on(options.device));
  };
  Array result = along(0);
  for (int axis = 0; axis < rank; ++axis) result = where(along(0) == axis, along(axis + 1), result);
  return result.astype(options.dtype.value_or(int64));
}

}  // namespace kernlink
