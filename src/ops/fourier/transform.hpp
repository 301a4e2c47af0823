#pragma once

#include "runtime/view.hpp"

namespace kernlink {

/// Whether the device's library for transforms is installed. Asking opens it.
bool has_fft(Context& context);

/// The unscaled transform of each entry of the first axis of `batch`, over its one to three other axes. It is
/// complex, and is all of its storage. So is `out`, which is `batch` itself unless `transforms_elsewhere`.
void transform_each(Context& context, const Array& batch, const Array& out, bool inverse);
inline void transform_each(Context& context, const Array& batch, bool inverse) {
  transform_each(context, batch, batch, inverse);
}
bool transforms_elsewhere(Context& context, const Array& batch);

}  // namespace kernlink
