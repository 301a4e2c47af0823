#pragma once

#include <functional>

#include "backends/cpu/check/checked_image.hpp"

namespace kernlink::cpu {

/// Runs a kernel through `run`, which is given its arguments and must run the blocks in order on this thread.
/// One that `prints` is run only once. Throws CheckError for its faults, and what `run` throws.
void run_checked(CheckedImage& image, const std::string& name, const Geometry& geometry,
                 std::span<const LaunchArgument> arguments, Inspection& inspection, bool prints,
                 const std::function<void(std::span<const LaunchArgument>)>& run);

}  // namespace kernlink::cpu
