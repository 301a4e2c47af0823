#include "kernlink/math.hpp"

#include <cmath>
#include <numbers>

#include "array/apply.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// Integers and bool become the narrowest floats that hold them, as in NumPy's ufuncs.
Array as_floats(const Array& array, std::string_view name) {
  if (array.dtype().is_complex()) fail("{} does not take {}", name, array.dtype().name());
  return as_type(array, supported_beside(array, result_type(array.dtype(), float16)));
}

Array complex_of(const Array& real_part, const Array& imaginary_part, DType type) {
  Array result = View::fresh(type, real_part.shape(), &settled_home(real_part, "complex"));
  detail::real_view(result).assign(real_part);
  detail::imag_view(result).assign(imaginary_part);
  return result;
}

}  // namespace

Array round(const Array& a, int decimals) {
  if (decimals == 0 || (decimals > 0 && !is_inexact(a.dtype()))) return round(a);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return as_type(decimals > 0 ? round(a * scale) / scale : round(a / scale) * scale, a.dtype());
}

std::pair<Array, Array> divmod(const Operand& a, const Operand& b) {
  return {floor_divide(a, b), remainder(a, b)};
}

std::pair<Array, Array> modf(const Array& a) {
  const Array x = as_floats(a, "modf"), whole = trunc(x);
  return {copysign(where(isinf(x), 0, x - whole), x), whole};
}

std::pair<Array, Array> frexp(const Array& a) {
  const Operand x = as_floats(a, "frexp");
  return {apply_operator(operators::binary_mantissa, {&x}),
          apply_operator(operators::binary_exponent, {&x}).astype(int32)};
}

Array ldexp(const Operand& a, const Operand& b) {
  if (is_inexact(dtype_in(b))) fail("ldexp: the exponent must be an integer, not {}", dtype_in(b).name());
  const Operand x = as_floats(as_array(a), "ldexp");
  // Beyond this, every result has overflowed or underflowed.
  constexpr int widest = 4096;
  const Operand exponent = clip(as_array(b).astype(float32), -widest, widest).astype(dtype_in(x));
  return apply_operator(operators::scale_by_two, {&x, &exponent});
}

Array sinc(const Array& x) {
  const Array turned = as_inexact(x) * std::numbers::pi;
  return where(turned == 0, 1, sin(turned) / turned);
}

Array angle(const Array& z, bool deg) {
  const Array radians = z.dtype().is_complex() ? atan2(imag(z), real(z)) : atan2(0, z);
  return deg ? radians * (180 / std::numbers::pi) : radians;
}

Array isreal(const Array& x) { return imag(x) == 0; }

Array iscomplex(const Array& x) { return imag(x) != 0; }

Array real_if_close(const Array& a, double tol) {
  if (!a.dtype().is_complex()) return a;
  const double bound = tol > 1 ? tol * epsilon_of(a.dtype()) : tol;
  return all(abs(imag(a)) < bound).item<bool>() ? detail::real_view(a) : a;
}

Array nan_to_num(const Array& x, const NanToNumOptions& options) {
  const DType type = x.dtype(), part_type = real_type_of(type);
  if (!is_inexact(type) || x.size() == 0) return options.copy ? copied(x) : x;
  const auto replaced = [&](const Array& part) {
    const Array high = as_assigned(options.posinf.value_or(greatest_of(type)), part_type);
    const Array low = as_assigned(options.neginf.value_or(-greatest_of(type)), part_type);
    return where(isnan(part), as_assigned(options.nan, part_type),
                 where(isposinf(part), high, where(isneginf(part), low, part)));
  };
  Array result = type.is_complex() ? complex_of(replaced(real(x)), replaced(imag(x)), type) : replaced(x);
  if (options.copy || detail::is_number(x)) return result;
  x.assign(result);
  return x;
}

Array isclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  const Operand reference = b.array() != nullptr ? Operand(as_inexact(*b.array())) : b;
  const DType type = result_type(common_type(std::array{a, reference}), 0.0);
  const Array x = as_assigned(a, supported_beside(as_array(a), type)), y = as_assigned(reference, x.dtype());
  const Array close =
      ((abs(x - y) <= add(options.atol, multiply(options.rtol, abs(y)))) && isfinite(y)) || x == y;
  return options.equal_nan ? close || (isnan(x) && isnan(y)) : close;
}

bool allclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  return all(isclose(a, b, options)).item<bool>();
}

bool array_equal(const Array& a1, const Array& a2, bool equal_nan) {
  if (a1.shape() != a2.shape()) return false;
  return all(equal_nan ? a1 == a2 || (isnan(a1) && isnan(a2)) : a1 == a2).item<bool>();
}

bool array_equiv(const Array& a1, const Array& a2) {
  try {
    broadcast_shapes(a1.shape(), a2.shape(), "array_equiv");
  } catch (const ArgumentError&) {
    return false;
  }
  return all(a1 == a2).item<bool>();
}

}  // namespace kernlink
