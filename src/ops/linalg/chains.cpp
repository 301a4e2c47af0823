// Products of many matrices, and the array API's forms of functions that NumPy has at its top level.
#include <cmath>

#include "ops/compose.hpp"
#include "ops/linalg/dense.hpp"

namespace kernlink::linalg {

Array matrix_power(const Array& a, std::int64_t n) {
  if (a.ndim() < 2 || a.shape().back() != a.shape().rbegin()[1])
    fail<LinAlgError>("matrix_power: shape {} is not square", shape_text(a.shape()));
  if (n == 0) return full_like(a, identity(a.shape().back(), beside(a, a.dtype())));
  Array factor = n < 0 ? inv(a) : a;
  std::optional<Array> result;
  for (auto bits = n < 0 ? 0 - static_cast<std::uint64_t>(n) : static_cast<std::uint64_t>(n); bits > 0;
       bits /= 2) {
    if (bits % 2 == 1) result = result ? matmul(*result, factor) : factor;
    if (bits > 1) factor = matmul(factor, factor);
  }
  return *result;
}

Array multi_dot(const std::vector<Array>& arrays) {
  const std::size_t count = arrays.size();
  if (count < 2) fail("multi_dot takes at least two arrays, not {}", count);
  if (count == 2) return dot(arrays[0], arrays[1]);
  // Matrix i has sides[i] rows and sides[i + 1] columns.
  std::vector<double> sides;
  for (std::size_t index = 0; index < count; ++index) {
    const Array& array = arrays[index];
    if (array.ndim() != 2 && (array.ndim() != 1 || (index > 0 && index + 1 < count)))
      fail<LinAlgError>("multi_dot: shape {} is not a matrix's", shape_text(array.shape()));
    sides.push_back(index == 0 && array.ndim() == 1 ? 1 : static_cast<double>(array.shape()[0]));
  }
  sides.push_back(arrays.back().ndim() == 1 ? 1 : static_cast<double>(arrays.back().shape()[1]));
  // For the matrices from `first` to `last`: the least work, and the last matrix of the left factor.
  std::vector plans(count, std::vector<std::pair<double, std::size_t>>(count));
  for (std::size_t first = count; first-- > 0;) {
    for (std::size_t last = first + 1; last < count; ++last) {
      plans[first][last] = {INFINITY, first};
      for (std::size_t cut = first; cut < last; ++cut) {
        const double work = plans[first][cut].first + plans[cut + 1][last].first +
                            sides[first] * sides[cut + 1] * sides[last + 1];
        plans[first][last] = std::min(plans[first][last], {work, cut});
      }
    }
  }
  const std::function<Array(std::size_t, std::size_t)> product_of = [&](std::size_t first, std::size_t last) {
    const std::size_t cut = plans[first][last].second;
    return first == last ? arrays[first] : matmul(product_of(first, cut), product_of(cut + 1, last));
  };
  return product_of(0, count - 1);
}

Array diagonal(const Array& x, std::int64_t offset) { return kernlink::diagonal(x, {offset, -2, -1}); }

Array trace(const Array& x, std::int64_t offset, std::optional<DType> dtype) {
  return kernlink::trace(x, {offset, -2, -1, dtype});
}

Array outer(const Array& x1, const Array& x2) {
  require_row(x1, "x1", "outer");
  require_row(x2, "x2", "outer");
  return kernlink::outer(x1, x2);
}

}  // namespace kernlink::linalg
