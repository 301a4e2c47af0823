#pragma once

#include <optional>
#include <vector>

#include "kernlink/array.hpp"

// Differences, integrals, interpolation, convolution and windows, as NumPy has them.
#pragma GCC visibility push(default)
namespace kernlink {

struct DiffOptions {
  /// How many times the differences are taken.
  std::int64_t n = 1;
  int axis = -1;
  /// What is put before `a` first.
  std::optional<Array> prepend = {};
  /// What is put after it.
  std::optional<Array> append = {};
};
/// Each entry of an axis less the one before. For bool, whether they differ.
Array diff(const Array& a, const DiffOptions& options = {});
struct EdiffOptions {
  std::optional<Array> to_end = {};
  std::optional<Array> to_begin = {};
};
/// The differences of all elements as one row, between the values that are given for its ends.
Array ediff1d(const Array& ary, const EdiffOptions& options = {});

struct GradientOptions {
  Axes axis = {};
  /// 1 or 2: the order of the one-sided differences at the ends.
  int edge_order = 1;
};
/// The derivative along each axis, by central differences. A spacing is a distance or a row of coordinates,
/// and there is one for all axes or one for each.
std::vector<Array> gradient(const Array& f, const std::vector<Operand>& spacing = {},
                            const GradientOptions& options = {});

struct TrapezoidOptions {
  /// The coordinates of the samples. With none they are `dx` apart.
  std::optional<Array> x = {};
  Operand dx = 1.0;
  int axis = -1;
};
/// The integral along an axis, by the trapezoidal rule.
/// @also trapz
Array trapezoid(const Array& y, const TrapezoidOptions& options = {});

/// @python discont, axis
struct UnwrapOptions {
  /// The greatest jump that stays, which is at least half the period.
  std::optional<double> discont = {};
  int axis = -1;
  Scalar period = 6.283185307179586;
};
/// Angles with whole periods added, so that neighbours differ by at most half of one.
Array unwrap(const Array& p, const UnwrapOptions& options = {});

struct InterpOptions {
  /// The value before the first point, which is by default that point's.
  std::optional<Operand> left = {};
  /// The value after the last.
  std::optional<Operand> right = {};
  /// If it is given, the coordinates wrap round, and need not rise.
  std::optional<double> period = {};
};
/// The values at `x` of the straight lines between the points `(xp, fp)`, where `xp` rises.
Array interp(const Array& x, const Array& xp, const Array& fp, const InterpOptions& options = {});

/// The results wherever the rows overlap at all, as many as the longer row has, or where they overlap fully.
enum class Overlap { full, same, valid };
/// The convolution of two rows.
Array convolve(const Array& a, const Array& v, Overlap mode = Overlap::full);
/// For each shift, the sum of the products of the row `a` and the conjugate of the row `v`.
Array correlate(const Array& a, const Array& v, Overlap mode = Overlap::valid);

/// The Hann window of `M` points.
Array hanning(std::int64_t M);
/// The Hamming window of `M` points.
Array hamming(std::int64_t M);
/// The Blackman window of `M` points.
Array blackman(std::int64_t M);
/// The triangular window of `M` points.
Array bartlett(std::int64_t M);
/// The Kaiser window of `M` points, which narrows as `beta` grows.
Array kaiser(std::int64_t M, double beta);

}  // namespace kernlink
#pragma GCC visibility pop
