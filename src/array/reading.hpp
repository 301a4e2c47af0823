#pragma once

#include "array/recorder.hpp"
#include "array/view.hpp"

namespace kernlink {

/// Calls `receive` with a kernel that gives `array`'s elements in row-major order, as components of `type`,
/// and computes them on the way if they are pending. What `request` needs has run by then.
void read_fused(Context& context, const Array& array, DType type, std::string_view operation, Request request,
                const recorder::InputReceiver& receive);

}  // namespace kernlink
