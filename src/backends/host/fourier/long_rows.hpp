#pragma once

#include <cmath>
#include <vector>

#include "backends/host/fourier/axis.hpp"

namespace kernlink::host::KERNLINK_INSTRUCTIONS {

/// Transforms long rows by Bailey's four steps, which use the vectors' lanes and all cores on even one row.
/// A row is taken as a matrix. Its columns are transformed, turned by the roots of unity, and written as the
/// rows of another matrix, whose columns are then transformed.
template <class Real>
class LongRows {
 public:
  using Complex = std::complex<Real>;

  static bool suits(std::int64_t length) {
    return length > longest_line_in_lanes / 2 && height_for(length) > 0;
  }

  LongRows(std::int64_t count, std::int64_t length)
      : count_(count),
        height_(height_for(length)),
        roots_(length),
        first_(count, height_, length / height_),
        second_(count, length / height_, height_) {
    for (std::int64_t row = 0; row < height_; ++row) {
      for (int lane = 0; lane < width; ++lane) lane_roots_.push_back(roots_[row * lane]);
    }
  }

  void run(const Complex* in, Complex* out, bool inverse, Real scale) const {
    const Scratch<Complex> copy(in == out ? count_ : 0);
    if (in == out) {
      copy_host(copy.data(), in, count_ * sizeof(Complex));
      in = copy.data();
    }
    first_.run_transposing(
        in, out, inverse, [&](std::int64_t column, Vector* values) { turn(column, values, inverse, scale); });
    second_.run(out, out, inverse, 1);
  }

 private:
  using Vector = typename Axis<Real>::Vector;
  static constexpr int width = Axis<Real>::width;

  /// The greatest factor up to the square root, or 0 if that would fill few vectors.
  static std::int64_t height_for(std::int64_t length) {
    for (auto height = static_cast<std::int64_t>(std::sqrt(length)); height >= 2 * width; --height) {
      if (length % height == 0) return height;
    }
    return 0;
  }

  /// Multiplies by the root of row * (column + lane), which is that of row * column times that of row * lane.
  void turn(std::int64_t column, Vector* values, bool inverse, Real scale) const {
    const Real imaginary_scale = inverse ? scale : -scale;
    for (std::int64_t row = 0; row < height_; ++row, values += 2) {
      const Complex shared = roots_[row * column];
      Vector own[2];
      Axis<Real>::Moves::load_across(&lane_roots_[row * width], own);
      const Vector real = (own[0] * shared.real() - own[1] * shared.imag()) * scale;
      const Vector imaginary = (own[0] * shared.imag() + own[1] * shared.real()) * imaginary_scale;
      const Vector turned = values[0] * real - values[1] * imaginary;
      values[1] = values[0] * imaginary + values[1] * real;
      values[0] = turned;
    }
  }

  const std::int64_t count_, height_;
  const ducc::UnityRoots<Real, Complex> roots_;
  std::vector<Complex> lane_roots_;
  const Axis<Real> first_, second_;
};

}  // namespace kernlink::host::KERNLINK_INSTRUCTIONS
