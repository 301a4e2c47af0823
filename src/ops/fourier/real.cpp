// Where the library has no routine for them, an even count of real values is transformed as half as many
// complex ones. One more step parts the spectrum of the even values from that of the odd ones, and joins
// them.
#include <cmath>
#include <numbers>

#include "array/lazy.hpp"
#include "base/error.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "ops/axes.hpp"
#include "ops/fourier/complex.hpp"
#include "ops/fourier/transform.hpp"

namespace kernlink::fft {
namespace {

/// One call, with its axis last.
struct RealTransform {
  RealTransform(const Array& array, const Options& options, bool inverse, std::string_view name)
      : type(spectrum_type(array, name)),
        part(real_type_of(type)),
        axis{resolve_axis(options.axis, array.shape(), name)},
        rows(moved_last(plain(array), axis)),
        last(array.ndim() - 1),
        length(options.n.value_or(inverse ? 2 * (rows.shape().back() - 1) : rows.shape().back())),
        context(settled_home(array, name)) {
    if (length < 1) fail("{}: the length along axis {} must be at least 1, not {}", name, axis[0], length);
    scale = scale_for(options.norm, inverse, static_cast<double>(length));
  }

  bool halves() const { return length % 2 == 0 && length > 2 && rows.size() > 0; }
  Array along(const Array& array, Slice slice) const { return part_along(array, last, slice); }
  Shape with_length(std::int64_t count) const {
    Shape shape = rows.shape();
    shape.back() = count;
    return shape;
  }
  /// The rows in `as`, cut or padded to `count`.
  Array fitted(std::int64_t count, DType as) const {
    if (rows.shape().back() == count) return as_type(rows, as);
    if (rows.shape().back() > count) return as_type(along(rows, {0, count}), as);
    return concat({as_type(rows, as), zeros(with_length(count - rows.shape().back()), {as})}, {last});
  }
  /// i exp(2 pi i k / length) for k from 1 up to half the length, or with `sign` -1 the conjugates.
  Array turns(double sign) const {
    const std::complex<double> unit(0, sign);
    const Array angles = arange(1, length / 2, {.device = context.device()}) *
                         (2 * std::numbers::pi / static_cast<double>(length));
    const Array result = (cos(angles.astype(part)) * unit - sin(angles.astype(part))).astype(type);
    if (rows.size() > rows.shape().back()) evaluate(result);
    return result;
  }
  /// The step that both directions share, for frequencies 1 up to half the length.
  Array joined(const Array& spectrum, double sign, double factor) const {
    const Array own = along(spectrum, {1, length / 2}),
                mirrored = conj(along(spectrum, {length / 2 - 1, 0, -1}));
    return (own + mirrored + turns(sign) * (own - mirrored)) * factor;
  }

  const DType type, part;
  const std::array<int, 1> axis;
  const Array rows;
  const int last;
  const std::int64_t length;
  Context& context;
  double scale = 1;
};

}  // namespace

Array rfft(const Array& array, const Options& options) {
  if (const DType own = View::of(array, "rfft").dtype; own.is_complex())
    fail("rfft takes real data, not {}; use fft", own.name());
  const RealTransform job(array, options, false, "rfft");
  const std::int64_t half = job.length / 2;
  const bool is_direct = job.context.capabilities().real_transforms && job.rows.size() > 0 && job.length > 2;
  if (!is_direct && !job.halves())
    return moved_back(
        job.along(transformed(job.rows, {{job.length}, {-1}, options.norm}, false, "rfft"), {0, half + 1})
            .clone(),
        job.axis);

  Array values = job.fitted(job.length, job.part);
  if (!View::of(values, "rfft").whole() || View::of(values, "rfft").storage->borrowed())
    values = values.clone();
  if (is_direct) {
    const Array spectrum = View::fresh(job.type, job.with_length(half + 1), &job.context);
    transform_each(job.context, values.reshape({-1, job.length}), spectrum, false, 1);
    return moved_back(job.scale == 1 ? spectrum : spectrum * job.scale, job.axis);
  }
  const Array pairs = View::over(View::of(values, "rfft").storage, job.type, job.with_length(half));
  const Array spectrum = transformed(pairs, {.axes = {-1}}, false, "rfft"),
              first = job.along(spectrum, {0, 1});
  const Array result = View::fresh(job.type, job.with_length(half + 1), &job.context);
  job.along(result, {1, half}).assign(job.joined(spectrum, -1, job.scale / 2));
  job.along(result, {0, 1}).assign((real(first) + imag(first)) * job.scale);
  job.along(result, {half}).assign((real(first) - imag(first)) * job.scale);
  return moved_back(result, job.axis);
}

Array irfft(const Array& array, const Options& options) {
  const RealTransform job(array, options, true, "irfft");
  const std::int64_t half = job.length / 2;
  if (!job.halves()) {
    // The negative frequencies add the conjugates of the positive ones, which doubles the real parts of
    // those.
    const Array doubled = job.along(job.rows, {0, half + 1}).astype(job.type);
    job.along(doubled, {1, (job.length + 1) / 2}) *= 2;
    return moved_back(real(transformed(doubled, {{job.length}, {-1}, options.norm}, true, "irfft")),
                      job.axis);
  }
  const Array spectrum = job.fitted(half + 1, job.type),
              pairs = View::fresh(job.type, job.with_length(half), &job.context);
  const Array low = real(job.along(spectrum, {0, 1})), high = real(job.along(spectrum, {half}));
  job.along(pairs, {1}).assign(job.joined(spectrum, 1, job.scale));
  job.along(pairs, {0, 1}).assign((low + high + (low - high) * std::complex<double>(0, 1)) * job.scale);
  const Array values = transformed(pairs, {.axes = {-1}, .norm = Norm::forward}, true, "irfft");
  return moved_back(values.components().reshape(job.with_length(job.length)), job.axis);
}

}  // namespace kernlink::fft
