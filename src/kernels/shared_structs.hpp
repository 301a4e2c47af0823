#pragma once

#include <cstdint>

// A struct that the host fills and a kernel reads is written once, in a `.kl` file that holds nothing else.
// The host includes this header, and then that file inside its own namespace. These are the host's spellings
// of the names that compile/types.kl gives to kernels.
namespace kernlink {

using kl_int32 = std::int32_t;
using kl_int64 = std::int64_t;
using kl_uint8 = std::uint8_t;
using kl_uint16 = std::uint16_t;
using kl_uint32 = std::uint32_t;
using kl_uint64 = std::uint64_t;

}  // namespace kernlink

/// A number whose type is one of the kernel's parameters. The host sets it with `bits_of`.
#define KL_NUMBER(Type) std::int64_t
