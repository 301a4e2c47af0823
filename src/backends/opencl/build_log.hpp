#pragma once

#include <string>
#include <string_view>

namespace kernlink::opencl {

/// NVIDIA's compiler ignores `#line` and calls every place `<kernel>:N`. This gives `log` with the files and
/// lines that the directives in `source` name.
std::string with_source_lines(std::string_view log, std::string_view source);

}  // namespace kernlink::opencl
