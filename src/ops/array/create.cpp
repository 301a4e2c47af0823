#include "kernlink/create.hpp"

#include <cmath>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

DType type_for(const ArrayOptions& options, DType otherwise) {
  return resolve_type(options.dtype.value_or(otherwise), options.precision, home_on(options.device));
}

Array counting(std::int64_t count, const std::optional<Device>& device) {
  return counter_array({count}, {1}, home_on(device));
}

void require_scalar_type(DType type, std::string_view operation) {
  if (type.width() > 1) fail("{}: {} is a vector type, which has no such sequence", operation, type.name());
}

double finite_real(const Scalar& number, std::string_view operation) {
  double value = 0;
  if (!encode(number, float64, &value) || !std::isfinite(value)) {
    fail("{}: {} is not a finite real number", operation, scalar_text(number));
  }
  return value;
}

Array integer_range(std::int64_t start, std::int64_t stop, std::int64_t step, const ArrayOptions& options) {
  // Unsigned, since the distance between two int64 values may not be one.
  const auto wrapped = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  std::uint64_t count = 0;
  if (step > 0 && stop > start) count = (wrapped(stop) - wrapped(start) - 1) / wrapped(step) + 1;
  if (step < 0 && stop < start) count = (wrapped(start) - wrapped(stop) - 1) / (0 - wrapped(step)) + 1;
  if (count > max_bytes) fail("arange: {} elements are too many", count);
  const DType type = type_for(options, int64);
  require_scalar_type(type, "arange");
  if (count > 0) {
    require_fits(start, type, "arange");
    require_fits(static_cast<std::int64_t>(wrapped(start) + (count - 1) * wrapped(step)), type, "arange");
  }
  return (counting(static_cast<std::int64_t>(count), options.device) * step + start).astype(type);
}

}  // namespace

Array full(Shape shape, const Operand& fill_value, const ArrayOptions& options) {
  if (const Array* values = fill_value.array()) {
    const Array spread = broadcast_to(without_leading_ones(*values, shape.size()), shape);
    return placed_on(spread.astype(type_for(options, values->dtype())), options.device);
  }
  const Scalar& value = *fill_value.scalar();
  DType type = value.dtype();
  if (is_inexact(type)) type = type.is_complex() ? DType::Kind::complex : DType::Kind::real;
  type = type_for(options, type);
  require_fits(value, type, "full");
  return constant_array(value, type, std::move(shape), home_on(options.device));
}

Array zeros(Shape shape, const ArrayOptions& options) { return full(std::move(shape), 0.0, options); }

Array ones(Shape shape, const ArrayOptions& options) { return full(std::move(shape), 1.0, options); }

Array empty(Shape shape, const ArrayOptions& options) { return zeros(std::move(shape), options); }

Array full_like(const Array& a, const Operand& fill_value, const LikeOptions& options) {
  ArrayOptions made = beside(a, options.dtype.value_or(a.dtype()));
  if (options.device) made.device = options.device;
  const Scalar* number = fill_value.scalar();
  return full(options.shape.value_or(a.shape()),
              number != nullptr ? detail::assignable(*number, *made.dtype) : fill_value, made);
}

Array zeros_like(const Array& a, const LikeOptions& options) { return full_like(a, 0, options); }

Array ones_like(const Array& a, const LikeOptions& options) { return full_like(a, 1, options); }

Array empty_like(const Array& prototype, const LikeOptions& options) {
  return zeros_like(prototype, options);
}

Array arange(Scalar stop, const ArrayOptions& options) { return arange(0, stop, 1, options); }

Array arange(Scalar start, Scalar stop, const ArrayOptions& options) {
  return arange(start, stop, 1, options);
}

Array arange(Scalar start, Scalar stop, Scalar step, const ArrayOptions& options) {
  const double first = finite_real(start, "arange"), end = finite_real(stop, "arange");
  const double stride = finite_real(step, "arange");
  if (stride == 0) fail("arange: the step is 0");
  const auto whole = [](const Scalar& number) { return std::get_if<std::int64_t>(&number.value()); };
  if (whole(start) && whole(stop) && whole(step))
    return integer_range(*whole(start), *whole(stop), *whole(step), options);

  const double count = std::max(std::ceil((end - first) / stride), 0.0);
  if (count > static_cast<double>(max_bytes)) fail("arange: {} elements are too many", count);
  const DType type = type_for(options, DType::Kind::real);
  require_scalar_type(type, "arange");
  // NumPy steps by the difference of the first two values, as they round.
  const double difference = (first + stride) - first;
  for (const double position : {0.0, 1.0, count - 1}) {
    if (position >= 0 && position < count) require_fits(first + position * difference, type, "arange");
  }
  return (counting(static_cast<std::int64_t>(count), options.device) * difference + first).astype(type);
}

}  // namespace kernlink
