#include "ops/reduce/products.hpp"

#include "array/apply.hpp"
#include "array/lazy.hpp"
#include "kernlink/functions.hpp"
#include "ops/reduce/pairs.hpp"

namespace kernlink {
namespace {

// lower/wide_float.kl explains the wide floats that these multiply.

Array real_products(const Array& factors, const Multiplying& multiplying) {
  const Operand given(factors),
      products(multiplying(apply_operator(operators::widen, {&given}), operators::multiply_wide));
  return apply_operator(operators::narrow, {&products});
}

/// A complex number has no room for an exponent, so its magnitude and its direction are multiplied apart. The
/// plain product is kept where it is sound, since that is exact for small whole numbers.
Array complex_products(const Array& factors, const Multiplying& multiplying) {
  const Array plain_products = multiplying(factors, operators::multiply);
  const Array polar =
      multiplying(sign(factors), operators::multiply) * real_products(abs(factors), multiplying);
  const Array sound = isfinite(plain_products) && plain_products != 0;
  return where(sound || isnan(polar), plain_products, polar);
}

}  // namespace

Array products_of(const Array& array, DType type, std::int64_t length, const Multiplying& multiplying) {
  const OneStatement statement;
  if (length > 4096 && type.width() == 1) {
    const DType wide = supported_type(result_type(type, float64), View::of(array, {}).home());
    if (wide.size() > working_type_of(type).size())
      return as_type(products_of(as_type(array, type), wide, length, multiplying), type);
  }
  if (type.is_complex()) return complex_products(as_type(array, type), multiplying);
  const DType working = working_type_of(type.component());
  const auto of_reals = [&](const Array& reals) {
    return real_products(as_type(reals, working), multiplying);
  };
  return as_type(by_components(array, of_reals), type);
}

}  // namespace kernlink
