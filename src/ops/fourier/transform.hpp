#pragma once

#include "runtime/view.hpp"

namespace kernlink {

/// Whether the device's library for transforms is installed. Asking opens it.
bool has_fft(Context& context);

/// The unscaled transform, in place, of each entry of the first axis of `batch`, over its one to three other
/// axes. It is complex, and is all of its storage.
void transform_each(Context& context, const Array& batch, bool inverse);

}  // namespace kernlink
