#include "kernlink/create.hpp"

#include <cmath>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

template <class Options>
DType type_for(const Options& options, DType otherwise) {
  return resolve_type(options.dtype.value_or(otherwise), options.precision, home_on(options.device));
}

Array counting(std::int64_t count, const std::optional<Device>& device) {
  return counter_array({count}, {1}, home_on(device));
}

void require_fits(const Scalar& value, DType type, std::string_view operation) {
  std::array<std::byte, 16> bytes{};
  if (!encode(value, type, bytes.data()))
    fail("{}: {} cannot hold the value {}", operation, type.name(), scalar_text(value));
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

Array full(Shape shape, Scalar value, const ArrayOptions& options) {
  const DType own = value.dtype();
  const DType type = type_for(options, own == float64     ? DType::Kind::real
                                       : own.is_complex() ? DType::Kind::complex
                                                          : own);
  require_fits(value, type, "full");
  return constant_array(value, type, std::move(shape), home_on(options.device));
}

Array zeros(Shape shape, const ArrayOptions& options) { return full(std::move(shape), 0.0, options); }

Array ones(Shape shape, const ArrayOptions& options) { return full(std::move(shape), 1.0, options); }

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

Array linspace(double start, double stop, std::int64_t count, const LinspaceOptions& options) {
  if (count < 0) fail("linspace: the count {} is negative", count);
  const DType type = type_for(options, DType::Kind::real);
  require_scalar_type(type, "linspace");
  for (const double end : {start, stop}) {
    require_fits(type.is_integer() ? std::floor(finite_real(end, "linspace")) : finite_real(end, "linspace"),
                 type, "linspace");
  }
  const std::int64_t intervals = std::max<std::int64_t>(options.endpoint ? count - 1 : count, 1);
  const Array positions = counting(count, options.device);
  // The distance between the ends may overflow where that between their halves does not.
  const double factor = std::isfinite(stop - start) ? 1 : 2;
  Array values =
      positions * ((stop / factor - start / factor) / static_cast<double>(intervals)) + start / factor;
  if (factor != 1) values = values * factor;
  if (options.endpoint) values = where(positions == intervals, stop, values);
  return (type.is_integer() ? floor(values) : values).astype(type);
}

Array eye(std::int64_t rows, const EyeOptions& options) {
  const DType type = type_for(options, DType::Kind::real);
  require_scalar_type(type, "eye");
  const Array diagonals =
      counter_array({rows, options.columns.value_or(rows)}, {-1, 1}, home_on(options.device));
  return (diagonals == options.k).astype(type);
}

}  // namespace kernlink
