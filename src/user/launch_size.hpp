#pragma once

#include <span>

#include "compile/program_cache.hpp"

namespace kernlink {

/// A launch that is more than the device, or the kernel, can take.
class BeyondLimits : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

/// A buffer argument's shape, counted in the parameter's elements.
using Extents = std::span<const std::int64_t>;

/// What a launch can take its size from.
struct BufferShape {
  Extents extents;
  /// Whether it is an image whose first two axes are not its height and width.
  bool is_stack = false;
};

/// The grid and block of a user's launch, which may be empty. `options.block` is the launch's or else the
/// kernel's. Throws ArgumentError if they cannot be told, or if the device or the kernel cannot run them.
Geometry launch_size(const Program& program, const DeviceInfo& device, const LaunchOptions& options,
                     std::span<const BufferShape> buffers, std::int64_t local_bytes);

}  // namespace kernlink
