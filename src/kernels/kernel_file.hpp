#pragma once

#include <string>
#include <string_view>

namespace kernlink {

/// The source of a kernel file of `src/`, after `definitions`, which give its parameters. A line
/// `#include "PATH"` in the file stands for that file of `src/`.
std::string kernel_file_source(std::string_view file, std::string_view definitions);

}  // namespace kernlink
