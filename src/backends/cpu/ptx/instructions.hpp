#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kernlink::cpu {

/// C++ statements that do what some PTX does, or nothing if it has an instruction that is not known here.
///
/// Every register is a 64-bit word, whose low bits an instruction reads as its own type. The operand `%N` is
/// the word `__kl_N`, which the caller declares for each N below `operands`.
std::optional<std::string> code_for_ptx(std::string_view ptx, std::size_t operands);

}  // namespace kernlink::cpu
