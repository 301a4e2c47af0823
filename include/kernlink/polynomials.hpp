#pragma once

#include <optional>

#include "kernlink/array.hpp"

// A polynomial is a row of coefficients, with that of the highest power first.
#pragma GCC visibility push(default)
namespace kernlink {

/// The polynomial `p` at each of `x`.
Array polyval(const Array& p, const Array& x);

struct PolyfitOptions {
  /// As for `lstsq`.
  std::optional<double> rcond = {};
  /// What each point's error is multiplied by.
  std::optional<Array> w = {};
};
/// The polynomial of degree `deg` with the least squared error at the points `(x, y)`. Each column of `y`
/// gives a column of coefficients.
Array polyfit(const Array& x, const Array& y, std::int64_t deg, const PolyfitOptions& options = {});
/// The derivative of order `m`.
Array polyder(const Array& p, std::int64_t m = 1);
/// The values at which the polynomial is zero. It waits for the device.
Array roots(const Array& p);

}  // namespace kernlink
#pragma GCC visibility pop
