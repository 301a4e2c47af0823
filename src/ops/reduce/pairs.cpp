#include "ops/reduce/pairs.hpp"

#include "array/apply.hpp"

namespace kernlink {

Array paired(const Array& first, const Array& second) {
  const Operand a(first), b(second);
  return apply_operator(operators::pair, {&a, &b});
}

Array by_components(const Array& array, const std::function<Array(const Array&)>& function) {
  const int width = array.dtype().width();
  if (width == 1) return function(array);
  const Array components = function(array.components());
  // The copy is a whole storage in row-major order, as a vector's components are.
  const Array packed = components.astype(components.dtype());
  return View::over(View::of(packed, {}).storage, packed.dtype().vector(width),
                    {packed.shape().begin(), packed.shape().end() - 1});
}

}  // namespace kernlink
