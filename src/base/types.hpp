#pragma once

#include <bit>

#include "kernlink/dtype.hpp"

// Rules about element types that hold on every device.
namespace kernlink {

constexpr bool is_inexact(DType type) { return type.is_floating() || type.is_complex(); }

/// Whether float32 holds every value of a real type exactly.
constexpr bool fits_float32(DType type) { return type.size() <= 2 || type == float32; }

/// The type of a complex number's parts. Other types stay as they are.
constexpr DType real_type_of(DType type) {
  if (!type.is_complex()) return type;
  return type == complex64 ? float32 : float64;
}

/// The type in which `type` is computed on.
constexpr DType working_type_of(DType type) {
  return type.component() == float16 ? float32.vector(type.width()) : type;
}

/// `bytes` is 1, 2, 4 or 8.
constexpr DType unsigned_of_size(std::int64_t bytes) {
  return std::array{uint8, uint16, uint32, uint64}.at(std::countr_zero<std::uint64_t>(bytes));
}

}  // namespace kernlink
