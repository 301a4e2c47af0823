#pragma once

#include <string>
#include <string_view>

namespace kernlink {

/// A 128-bit hash, as 32 hexadecimal digits.
std::string digest(std::string_view bytes);

}  // namespace kernlink
