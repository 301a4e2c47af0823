#pragma once

#include "programs/runtime/streams.hpp"

namespace kernlink::runtime {

/// A launch of the kernel at an address, with copies of its arguments. Throws Refusal.
Work launching(const void* kernel, const __kl::Configuration& configuration, void** arguments,
               bool is_cooperative);

}  // namespace kernlink::runtime
