#include "ops/image/alpha.hpp"

#include <algorithm>
#include <cmath>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "kernlink/create.hpp"
#include "kernlink/functions.hpp"

namespace kernlink::image {
namespace {

/// The last channel, shaped to broadcast with all of them.
Array alpha_of(const Array& samples) {
  return along_last_axis(along_last_axis(samples, samples.shape().back() - 1), {});
}

}  // namespace

bool mixes_alpha(const Subject& own, const std::vector<int>& axes) {
  return own.has_alpha() && own.samples.size() > 0 && std::ranges::count(axes, own.samples.ndim() - 1) == 0;
}

Array with_alpha_of(const Array& alpha, const Array& colours) {
  const std::int64_t channels = colours.shape().back();
  return where(arange(channels) == channels - 1, alpha, colours);
}

Array weighed_by_alpha(const Subject& own, const Padding& padding, const Finish& finish, double gain,
                       const Mix& mix) {
  own.require_fits(padding);
  Context& context = own.context();
  DType real = float32;
  if (!fits_float32(own.dtype.component()) || !fits_float32(finish.type))
    real = supported_type(float64, &context);

  // A constant padding is one number for all channels. With alpha counted in units of that number, the
  // padding's weighted colour is the same number.
  double unit = 0;
  encode(padding.value(), float64, &unit);
  if (!std::isnormal(unit)) unit = 1;
  // Clear pixels weigh almost nothing rather than nothing, so that where all are clear they keep their
  // colour.
  const double least_alpha = std::ldexp(1.0, std::ilogb(own.white) - 40);

  const OneStatement statement;
  const Array alpha = maximum(alpha_of(own.samples).astype(real), least_alpha);
  const Array weighted = with_alpha_of(alpha, own.samples.astype(real) * alpha / unit);
  const Array sums = mix(Subject(weighted, own.operation));

  const Array weight = alpha_of(sums);
  const Array colours = where(weight == 0, 0, sums / weight * (unit * gain));
  const Array mixed_alpha = where(abs(weight) <= 2 * least_alpha * gain, 0, weight / gain);
  Array result = finished(with_alpha_of(mixed_alpha, colours), finish);
  // While it is pending it holds the sums, which are up to four times as large.
  evaluate(result);
  return result;
}

}  // namespace kernlink::image
