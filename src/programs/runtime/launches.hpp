#pragma once

#include "programs/runtime/streams.hpp"

namespace kernlink::runtime {

/// A launch of the kernel at an address, with copies of its arguments. Throws Refusal.
Work launching(const void* kernel, const __kl::Configuration& configuration, void** arguments,
               bool is_cooperative);

/// The kernel at an address that has been noted. Throws Refusal.
const __kl::Kernel& kernel_at(const void* address);
void forget_kernel(const void* address);

}  // namespace kernlink::runtime
