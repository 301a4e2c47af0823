#pragma once

#include <string_view>

// What PTX's instructions and special registers mean, as C++ on the functions of the prelude.
namespace kernlink::cpu {

struct PtxMeaning {
  /// The instruction, less its types and the modifiers that change nothing here.
  std::string_view name;
  /// A letter for the result, and one for each source:
  ///   T  the instruction's last type     F  its first type          U  32 bits with no sign
  ///   N  like T, but an integer wraps    W  twice as wide as T      Z  T's bits in 128, for a carry
  ///   P  a predicate                     A  an address of a T       -  no result
  std::string_view kinds;
  /// `{0}` and so on are the sources. `{bits}` is T's width, and `{F}` the first type.
  std::string_view code;
};

/// Null for an instruction that the cpu device does not have.
const PtxMeaning* meaning_of_instruction(std::string_view name);
/// The value of a register such as "laneid" or "tid.x". Empty for one that the cpu device does not have.
std::string_view meaning_of_register(std::string_view name);

}  // namespace kernlink::cpu
