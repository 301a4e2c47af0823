#include "base/convert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <mutex>
#include <utility>

#include "base/error.hpp"
#include "base/half.hpp"
#include "base/host_memory.hpp"
#include "base/image_properties.hpp"
#include "base/text.hpp"
#include "base/thread_pool.hpp"
#include "base/types.hpp"

// Values go through one of four wide types, so that there are 14 readers and 56 writers rather than 196
// loops.
namespace kernlink {
namespace {

using Complex = std::complex<double>;

template <class T>
constexpr bool is_complex = std::is_same_v<T, Complex> || std::is_same_v<T, std::complex<float>>;

template <class Visitor>
auto with_type(DType type, const Visitor& visit) {
  switch (type.kind()) {
    case DType::Kind::boolean: return visit(bool{});
    case DType::Kind::int8: return visit(std::int8_t{});
    case DType::Kind::int16: return visit(std::int16_t{});
    case DType::Kind::int32: return visit(std::int32_t{});
    case DType::Kind::int64: return visit(std::int64_t{});
    case DType::Kind::uint8: return visit(std::uint8_t{});
    case DType::Kind::uint16: return visit(std::uint16_t{});
    case DType::Kind::uint32: return visit(std::uint32_t{});
    case DType::Kind::uint64: return visit(std::uint64_t{});
    case DType::Kind::float16: return visit(Half{});
    case DType::Kind::float32: return visit(float{});
    case DType::Kind::complex64: return visit(std::complex<float>{});
    case DType::Kind::complex128:
    case DType::Kind::complex: return visit(Complex{});
    default: return visit(double{});
  }
}

/// The data may be unaligned, and a bool may be any byte.
template <class T>
auto widened(const void* data, std::int64_t index) {
  std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> value;
  std::memcpy(&value, static_cast<const std::byte*>(data) + index * sizeof value, sizeof value);
  if constexpr (std::is_same_v<T, bool>) {
    return std::int64_t{value != 0};
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    return value;
  } else if constexpr (std::is_integral_v<T>) {
    return std::int64_t{value};
  } else if constexpr (is_complex<T>) {
    return Complex(value);
  } else {
    return static_cast<double>(value);
  }
}

template <class To, class Wide>
bool narrow(Wide value, To& out, const Conversion& how) {
  if constexpr (is_complex<To>) {
    typename To::value_type real = 0, imaginary = 0;
    bool fits = true;
    if constexpr (is_complex<Wide>) {
      fits = narrow(value.real(), real, how) && narrow(value.imag(), imaginary, how);
    } else {
      fits = narrow(value, real, how);
    }
    out = {real, imaginary};
    return fits;
  } else if constexpr (is_complex<Wide>) {
    return value.imag() == 0 && narrow(value.real(), out, how);
  } else if constexpr (std::is_integral_v<To>) {
    constexpr To low = std::numeric_limits<To>::min(), high = std::numeric_limits<To>::max();
    bool below = false, above = false;
    if constexpr (std::is_integral_v<Wide>) {
      below = std::cmp_less(value, +low);
      above = std::cmp_greater(value, +high);
    } else {
      const double whole = std::nearbyint(value);
      if (std::isnan(value)) return (out = 0, how.clip);
      if (whole != value && !how.round) return false;
      value = whole;
      below = value < static_cast<double>(low);
      above = value >= static_cast<double>(high) + 1;
    }
    out = below ? low : above ? high : static_cast<To>(value);
    return how.clip || !(below || above);
  } else if constexpr (std::is_same_v<To, Half>) {
    const auto exact = static_cast<double>(value);
    const bool overflows = std::isfinite(exact) && std::abs(exact) >= 65520;
    out = Half::from(overflows ? std::copysign(Half::max, exact) : exact);
    return how.clip || !overflows;
  } else {
    out = static_cast<To>(value);
    if (!std::isinf(out) || std::isinf(static_cast<double>(value))) return true;
    out = std::copysign(std::numeric_limits<To>::max(), out);
    return how.clip;
  }
}

/// Returns how many values fit before the first that does not.
template <class Wide>
std::int64_t write_run(const Wide* values, std::int64_t count, std::byte* to, DType type,
                       const Conversion& how) {
  return with_type(type, [&]<class To>(To) {
    for (std::int64_t index = 0; index < count; ++index) {
      To out{};
      if (!narrow(values[index], out, how)) return index;
      std::memcpy(to + index * sizeof out, &out, sizeof out);
    }
    return count;
  });
}

template <class From>
std::int64_t convert_span(const void* from, std::byte* to, DType type, std::int64_t begin, std::int64_t end,
                          const Conversion& how) {
  using Wide = decltype(widened<From>(from, 0));
  using Scaled = std::conditional_t<is_complex<Wide>, Complex, double>;
  constexpr std::int64_t run = 512;
  for (std::int64_t first = begin; first < end; first += run) {
    const std::int64_t count = std::min(run, end - first);
    const auto pass = [&](const auto& read) {
      std::array<decltype(read(0)), run> values;
      for (std::int64_t index = 0; index < count; ++index) values[index] = read(first + index);
      return write_run(values.data(), count, to + first * type.size(), type, how);
    };
    const auto plain = [&](std::int64_t index) { return widened<From>(from, index); };
    const auto scaled = [&](std::int64_t index) {
      return Scaled(plain(index)) * how.to_range / how.from_range;
    };
    const std::int64_t done = how.from_range == how.to_range ? pass(plain) : pass(scaled);
    if (done < count) return first + done;
  }
  return end;
}

/// The shape and image properties of `data` once its elements have the width of `type`.
std::pair<Shape, std::optional<ImageProperties>> regrouped(const HostView& data, DType type,
                                                           std::string_view operation) {
  Shape shape = data.shape();
  std::optional<ImageProperties> image = data.image();
  if (data.dtype().width() == type.width()) return {shape, image};
  if (data.dtype().width() > 1) shape.push_back(data.dtype().width());
  if (type.width() > 1) {
    if (shape.empty() || shape.back() != type.width()) {
      fail("{}: {} needs a last axis of {} components, but the data has shape {}", operation, type.name(),
           type.width(), shape_text(shape));
    }
    shape.pop_back();
    if (image && !image->channel_axis) image.reset();
  }
  if (image) image->channel_axis = type.width() == 1;
  return {shape, image};
}

}  // namespace

void convert(const void* from, DType from_type, void* to, DType to_type, std::int64_t count,
             const Conversion& conversion) {
  from_type = from_type.component();
  to_type = to_type.component();
  if (from_type == to_type && from_type != bool_ && conversion.from_range == conversion.to_range) {
    copy_host(to, from, count * to_type.size());
    return;
  }
  std::mutex mutex;
  std::int64_t first_misfit = count;
  parallel_spans(count, 1 << 18, [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t reached = with_type(from_type, [&]<class From>(From) {
      return convert_span<From>(from, static_cast<std::byte*>(to), to_type, begin, end, conversion);
    });
    const std::lock_guard lock(mutex);
    if (reached < end) first_misfit = std::min(first_misfit, reached);
  });
  if (first_misfit < count) {
    const Scalar value =
        decode(static_cast<const std::byte*>(from) + first_misfit * from_type.size(), from_type);
    fail<OverflowError>("{}: {} cannot hold the value {} (at position {})", conversion.operation,
                        to_type.name(), scalar_text(value), first_misfit);
  }
}

bool encode(const Scalar& number, DType type, void* out) {
  return std::visit(
      [&]<class T>(T value) {
        const auto wide = widened<T>(&value, 0);
        return write_run(&wide, 1, static_cast<std::byte*>(out), type, {}) == 1;
      },
      number.value());
}

Scalar decode(const void* component, DType type) {
  if (type == bool_) return widened<bool>(component, 0) != 0;
  return with_type(type, [&]<class T>(T) { return Scalar(widened<T>(component, 0)); });
}

Scalar nearest(double number, DType type) {
  std::array<std::byte, 16> bytes{};
  convert(&number, float64, bytes.data(), type, 1, {.round = true, .clip = true});
  return decode(bytes.data(), type);
}

Conversion conversion_for(const HostView& data, DType type, std::string_view operation) {
  Conversion conversion{.operation = operation};
  const std::optional<ImageProperties>& image = data.image();
  if (is_picture(image) && is_inexact(data.dtype()) != is_inexact(type)) {
    conversion.from_range = image->range;
    conversion.round = true;
    conversion.to_range = std::min(natural_range(type), std::ldexp(1.0, std::clamp(image->depth, 8, 16)) - 1);
  }
  return conversion;
}

HostArray converted(const HostView& data, DType type, std::string_view operation) {
  auto [shape, image] = regrouped(data, type, operation);
  const Conversion conversion = conversion_for(data, type, operation);
  if (image && conversion.round) image->range = conversion.to_range;
  if (image && image->counts && type.component() != data.dtype().component())
    image = counts_in_type(*image, type);
  HostArray result(type, std::move(shape), image);
  convert(data.data(), data.dtype(), result.data(), type, data.size() * data.dtype().width(), conversion);
  return result;
}

std::optional<HostView> reinterpreted(const HostView& data, DType type, std::string_view operation) {
  if (data.dtype().component() != type.component()) return {};
  auto [shape, image] = regrouped(data, type, operation);
  return HostView(data.data(), type, std::move(shape), image);
}

double natural_range(DType type) {
  if (!type.is_integer()) return 1;
  return std::ldexp(1.0, static_cast<int>(type.component().size()) * 8 - (type.is_signed_integer() ? 1 : 0)) -
         1;
}

std::string cell_text(const void* value, DType type) {
  if (type == float32) return fmt::to_string(*static_cast<const float*>(value));
  if (type == bool_) return fmt::to_string(int{*static_cast<const bool*>(value)});
  return scalar_text(decode(value, type));
}

}  // namespace kernlink
