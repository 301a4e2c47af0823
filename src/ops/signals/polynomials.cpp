#include "ops/signals/polynomials.hpp"

#include "ops/compose.hpp"

namespace kernlink {

Array polyval(const Array& p, const Array& x) {
  Array result = zeros_like(x);
  for (const Array& coefficient : unstack(p)) result = result * x + coefficient;
  return result;
}

PolynomialFit fit_polynomial(const Array& x, const Array& y, std::int64_t degree,
                             const PolyfitOptions& options) {
  if (degree < 0 || degree >= max_bytes) fail("polyfit: {} is not a degree", degree);
  if (x.ndim() != 1 || x.size() == 0 || y.ndim() < 1 || y.ndim() > 2 || y.shape()[0] != x.size() ||
      (options.w && options.w->shape() != x.shape())) {
    fail(
        "polyfit: `x` must be a row of points, with an entry of `y` and of `w` for each, not of shapes {} "
        "and {}",
        shape_text(x.shape()), shape_text(y.shape()));
  }
  const Array points = as_inexact(x);
  Array design = vander(points, {degree + 1}), values = as_inexact(y);
  if (options.w) {
    design = design * laid_along(*options.w, 0, 2);
    values = values * laid_along(*options.w, 0, y.ndim());
  }
  const Array scales = linalg::norm(design, {.axis = 0});
  design = design / scales;
  const double rcond = options.rcond.value_or(static_cast<double>(x.size()) * epsilon_of(points.dtype()));
  linalg::Lstsq solution = linalg::lstsq(design, values, {rcond});
  solution.x = solution.x / laid_along(scales, 0, y.ndim());
  return {solution, rcond, design, scales};
}

Array polyfit(const Array& x, const Array& y, std::int64_t deg, const PolyfitOptions& options) {
  return fit_polynomial(x, y, deg, options).solution.x;
}

Array polyder(const Array& p, std::int64_t m) {
  require_row(p, "p", "polyder");
  if (m < 0) fail("polyder: the order {} is negative", m);
  Array result = p;
  for (m = std::min(m, p.size() + 1); m > 0; --m) result = result({0, -1}) * arange(result.size() - 1, 0, -1);
  return result;
}

Array roots(const Array& p) {
  require_row(atleast_1d(p), "p", "roots");
  const Array from_first = trim_zeros(as_inexact(atleast_1d(p)), "f"),
              coefficients = trim_zeros(from_first, "b");
  const std::int64_t degree = std::max<std::int64_t>(coefficients.size() - 1, 0);
  Array found = zeros({0}, beside(p, DType::Kind::real));
  if (degree > 0) {
    const Array companion = diag(ones({degree - 1}, beside(p, coefficients.dtype())), -1);
    companion(0).assign(-coefficients({1, {}}) / coefficients(0));
    found = linalg::eigvals(companion);
  }
  // Each zero at the end is a root at 0.
  return concat({found, zeros({from_first.size() - coefficients.size()}, {found.dtype()})});
}

}  // namespace kernlink
