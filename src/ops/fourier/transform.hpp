#pragma once

#include "array/view.hpp"

namespace kernlink {

/// Whether the device's library for transforms is installed. Asking opens it.
bool has_fft(Context& context);

/// The transform of each entry of the first axis of `batch`, over its one to three other axes. It is
/// complex, and is all of its storage. So is `out`, which is `batch` itself unless `transforms_elsewhere`.
/// With `Capabilities::real_transforms` it may be real rows, and `out` is then their half spectra.
/// It returns what is left of `scale` for the caller to apply.
double transform_each(Context& context, const Array& batch, const Array& out, bool inverse, double scale);
inline void transform_each(Context& context, const Array& batch, bool inverse) {
  transform_each(context, batch, batch, inverse, 1);
}
bool transforms_elsewhere(Context& context, const Array& batch);

}  // namespace kernlink
