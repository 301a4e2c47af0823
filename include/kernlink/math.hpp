#pragma once

#include <optional>
#include <utility>

#include "kernlink/functions.hpp"

// Element-wise operations that have options or several results. They fuse as the functions of functions.hpp
// do.
#pragma GCC visibility push(default)
namespace kernlink {

/// `a` rounded to so many decimals, ties to even. A negative count rounds to tens, hundreds and so on.
/// @method @also around @python a, decimals=0, out
Array round(const Array& a, int decimals);
/// The quotient rounded down, and the remainder.
/// @python a, b, out
std::pair<Array, Array> divmod(const Operand& a, const Operand& b);
/// The fraction and the whole part, which both have the sign of `a`.
/// @python a, out
std::pair<Array, Array> modf(const Array& a);
/// A mantissa whose magnitude is from 1/2 up to 1, and the power of two that it is multiplied by.
/// @python a, out
std::pair<Array, Array> frexp(const Array& a);
/// `a` times 2 to the integer power `b`.
/// @python a, b, out
Array ldexp(const Operand& a, const Operand& b);

/// sin(pi x) / (pi x), which is 1 at 0.
Array sinc(const Array& x);
/// The angle of each complex number from the real axis, in radians or in degrees.
Array angle(const Array& z, bool deg = false);
/// Whether the imaginary part is zero.
Array isreal(const Array& x);
/// Whether the imaginary part is not zero.
Array iscomplex(const Array& x);
/// The real parts if every imaginary part is below `tol` epsilons, and otherwise `a`. It waits for the
/// device.
Array real_if_close(const Array& a, double tol = 100);

struct NanToNumOptions {
  /// Without a copy, `x` itself is changed.
  bool copy = true;
  Operand nan = 0.0;
  /// By default the type's greatest finite value.
  std::optional<Operand> posinf = {};
  /// By default its least.
  std::optional<Operand> neginf = {};
};
/// `x` with numbers in place of NaN and the infinities.
Array nan_to_num(const Array& x, const NanToNumOptions& options = {});

struct CloseOptions {
  Operand rtol = 1e-5;
  Operand atol = 1e-8;
  bool equal_nan = false;
};
/// Whether `abs(a - b) <= atol + rtol * abs(b)`.
Array isclose(const Operand& a, const Operand& b, const CloseOptions& options = {});
/// Whether `isclose` holds everywhere. It waits for the device.
bool allclose(const Operand& a, const Operand& b, const CloseOptions& options = {});
/// Whether two arrays have the same shape and the same values. It waits for the device.
bool array_equal(const Array& a1, const Array& a2, bool equal_nan = false);
/// Whether two arrays broadcast, and then have the same values. It waits for the device.
bool array_equiv(const Array& a1, const Array& a2);

/// Whether the first of eight elements is a byte's highest bit or its lowest.
enum class BitOrder { big, little };
struct PackOptions {
  /// With none, the array is taken as one row.
  std::optional<int> axis = {};
  BitOrder bitorder = BitOrder::big;
};
/// Bytes that each hold whether eight elements are not zero.
Array packbits(const Array& a, const PackOptions& options = {});
struct UnpackOptions {
  /// With none, the array is taken as one row.
  std::optional<int> axis = {};
  /// How many bits to give, or if it is negative to leave off.
  std::optional<std::int64_t> count = {};
  BitOrder bitorder = BitOrder::big;
};
/// Each bit of an array of bytes, as 0 or 1.
Array unpackbits(const Array& a, const UnpackOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
