#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace kernlink {

/// It has 128 bits, so equal hashes are taken to be of equal data.
using Hash = std::array<std::uint64_t, 2>;

Hash hash_of(const void* data, std::size_t bytes);
/// The hash as 32 hexadecimal digits.
std::string digest(std::string_view bytes);

}  // namespace kernlink
