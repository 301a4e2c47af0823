#pragma once

#include "kernlink/volume.hpp"

namespace kernlink {

/// Every level of a byte is an entry.
inline constexpr int palette_entries = 1021;

/// The transfer function as so many rows of float32 RGBA, and then one of zeros. Each is the light and the
/// opacity of a step whose optical depth is `depth` where it is opaque, or with none the colour itself.
HostArray palette_for(const RenderOptions& options, std::optional<double> depth);

}  // namespace kernlink
