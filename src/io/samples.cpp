#include "io/samples.hpp"

#include <algorithm>
#include <cmath>

#include "base/convert.hpp"
#include "base/error.hpp"

namespace kernlink::io {
namespace {

HostArray converted_samples(const HostView& data, DType type, const Conversion& conversion,
                            const std::string& advice) {
  HostArray samples(type, {data.size() * data.dtype().width()});
  try {
    convert(data.data(), data.dtype(), samples.data(), type, samples.size(), conversion);
  } catch (const ArgumentError& error) {
    fail("{}; {}", error.what(), advice);
  }
  return samples;
}

}  // namespace

ValueSpan::ValueSpan(const HostView& data) {
  const DType type = data.dtype().component();
  const std::int64_t count = data.size() * data.dtype().width();
  double least = INFINITY, greatest = -INFINITY;
  std::vector<double> run;
  for (std::int64_t first = 0; first < count; first += std::ssize(run)) {
    run.resize(std::min<std::int64_t>(count - first, 4096));
    convert(static_cast<const std::byte*>(data.data()) + first * type.size(), type, run.data(), float64,
            std::ssize(run), {.operation = "write"});
    for (const double value : run) {
      if (!std::isfinite(value)) continue;
      least = std::min(least, value);
      greatest = std::max(greatest, value);
      if (type.is_floating() && !has_fractions) has_fractions = value != std::floor(value);
    }
  }
  if (least > greatest) return;
  low = least;
  high = greatest;
}

HostArray picture_samples(const HostView& data, DType type, double from_white, double to_white, bool clip,
                          const std::string& operation) {
  return converted_samples(
      data, type, {operation, from_white, to_white, true, clip},
      fmt::format("this data runs from 0 (black) to {} (white), and `clip` holds other values to that range",
                  from_white));
}

HostArray count_samples(const HostView& data, DType type, bool clip, const std::string& operation) {
  if (data.dtype().is_floating() && type.is_integer()) {
    if (const ValueSpan span(data); span.has_fractions && std::max(-span.low, span.high) < 1.5) {
      fail(
          "{}: the values, from {} to {}, are not rescaled, so rounding them to {} would leave almost "
          "nothing; "
          "if they are a picture whose white is 1, say so with as_image",
          operation, span.low, span.high, type.name());
    }
  }
  return converted_samples(
      data, type, {.operation = operation, .round = true, .clip = clip},
      "counts are not rescaled, so write a .tif or .npy file in their own type, make them a "
      "picture with as_image(x, range=), or have `clip` hold them to what fits");
}

}  // namespace kernlink::io
