#pragma once

#include <optional>
#include <string_view>

#include "kernlink/dtype.hpp"

namespace kernlink {

/// The element type that CUDA C++ or OpenCL C spells `name`: "unsigned int", "uchar4", "__half", "double2".
std::optional<DType> dtype_of_c_type(std::string_view name);

}  // namespace kernlink
