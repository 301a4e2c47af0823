#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "kernlink/kernel.hpp"

// The rules for what fits a kernel's parameter.
namespace kernlink {

/// A parameter, and what messages call it.
struct Slot {
  std::string_view kernel;
  const Parameter& parameter;
  /// From 1, or 0 for a global variable.
  std::size_t position;

  /// "blur: argument 2 (`weights`)".
  std::string label() const;
  /// Throws ArgumentError: the argument is `what`, which the parameter does not take.
  [[noreturn]] void refuse(std::string_view what, std::string_view advice = {}) const;
};

/// "a number", "an array of float32", and so on.
std::string describe(const Argument& argument);

/// What to pass for a texture, a surface or a sampler. Empty for any other parameter.
std::string_view texture_advice(const Parameter& parameter);

/// Writes a number, a vector or a struct as the `parameter.size` bytes that the kernel takes, which start as
/// zeros.
void encode_value(const Slot& slot, const Argument& argument, std::byte* out);

/// The type that host data of `own` type is converted to for a buffer.
DType host_type_for(const Parameter& parameter, DType own);

/// Copies into the caller's `original` the values of `written` that the kernel changed. The others keep the
/// digits that the parameter's type could not hold. Throws ArgumentError, with `original` as it was, if one
/// does not fit.
void write_back_changes(const HostArray& written, const HostView& original, const std::string& label);

/// Whether a parameter's three-wide vectors take the room of four, as in OpenCL C.
inline bool is_padded(const Parameter& parameter) {
  return parameter.dtype && parameter.dtype->width() == 3 && parameter.size != parameter.dtype->size();
}

}  // namespace kernlink
