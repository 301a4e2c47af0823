#pragma once

#include "kernlink/linalg.hpp"
#include "kernlink/polynomials.hpp"

namespace kernlink {

/// All that `polyfit` finds.
struct PolynomialFit {
  /// `x` holds the coefficients.
  linalg::Lstsq solution;
  double rcond;
  /// The matrix that was solved, and what each of its columns was divided by to have a length of 1.
  Array design;
  Array scales;
};
PolynomialFit fit_polynomial(const Array& x, const Array& y, std::int64_t degree,
                             const PolyfitOptions& options);

}  // namespace kernlink
