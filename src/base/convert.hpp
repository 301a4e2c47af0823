#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernlink/host_array.hpp"
#include "kernlink/scalar.hpp"

// Conversion of host data between element types.
namespace kernlink {

inline constexpr bool little_endian = std::endian::native == std::endian::little;

struct Conversion {
  /// What the error message starts with.
  std::string_view operation;
  /// Each value is multiplied by `to_range / from_range`.
  double from_range = 1;
  double to_range = 1;
  /// Whether a fraction is rounded to the nearest integer, ties to even, rather than refused.
  bool round = false;
  /// Whether a value outside the type's range is held to it, with NaN as 0 in an integer, rather than
  /// refused.
  bool clip = false;
};

/// Converts `count` components. Throws ArgumentError, with the first value that does not fit and its
/// position.
void convert(const void* from, DType from_type, void* to, DType to_type, std::int64_t count,
             const Conversion& conversion);

/// Writes `number` as one component of `type`, or returns false if it does not fit.
bool encode(const Scalar& number, DType type, void* out);
Scalar decode(const void* component, DType type);
/// The value of `type` that is nearest to `number`.
Scalar nearest(double number, DType type);

/// How `load` takes the values of `data` into `type`, which scales only a picture, and only between integers
/// and floats.
Conversion conversion_for(const HostView& data, DType type, std::string_view operation);
/// `data` as `load` would take it in `type`: a vector's components come from, or become, the last axis, and
/// a picture is scaled where it changes between integers and floats.
HostArray converted(const HostView& data, DType type, std::string_view operation);
/// The same where the bytes can stay as they are.
std::optional<HostView> reinterpreted(const HostView& data, DType type, std::string_view operation);

/// The value of white in a plain array: 1, or an integer type's maximum.
double natural_range(DType type);

/// An element as a table holds it: the fewest digits that read back as the same number of its type.
std::string cell_text(const void* value, DType type);

}  // namespace kernlink
