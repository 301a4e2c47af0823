#pragma once

#include <optional>
#include <string>
#include <string_view>

// What stands for PTX, a cubin or a fatbin: the shared library of one `.cu` file. It is written as text,
// since programs keep PTX in strings.
namespace kernlink::programs {

std::string module_image(std::string_view library);
/// Nothing unless `image` is such a text, and whole. It is read no further than a zero byte.
std::optional<std::string> library_in_image(const char* image);

}  // namespace kernlink::programs
