#pragma once

#include "kernlink/functions.hpp"

namespace kernlink {

/// `map`, with errors that name `operation`.
Array formula_result(std::string_view operation, std::string_view formula,
                     const std::vector<std::pair<std::string, Operand>>& variables);

}  // namespace kernlink
