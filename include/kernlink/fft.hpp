#pragma once

#include <optional>

#include "kernlink/array.hpp"

// Fourier transforms of any length, which leave their input as it is. Results are complex64 for float16,
// float32 and complex64, and otherwise complex128. They throw ArgumentError for an empty or absent axis, and
// DeviceError, with what to install, where the device's library for transforms is absent.
#pragma GCC visibility push(default)
namespace kernlink {

/// The transform over all axes, scaled by 1 / sqrt(n), with the positive exponent, as in CUDALink.
Array fourier(const Array& a);
/// The inverse of `fourier`.
Array inverse_fourier(const Array& a);

/// NumPy's functions, whose forward transform has the negative exponent.
namespace fft {

/// Which direction is divided by n. `ortho` divides both by its root.
enum class Norm { backward, ortho, forward };

/// @python n, axis, norm, out
struct Options {
  /// The length of the transform, to which the input is cut or padded with zeros.
  std::optional<std::int64_t> n = {};
  int axis = -1;
  Norm norm = Norm::backward;
};
/// The transform along one axis.
Array fft(const Array& a, const Options& options = {});
/// The inverse of `fft`.
Array ifft(const Array& a, const Options& options = {});
/// The n / 2 + 1 frequencies of real data that are not negative.
Array rfft(const Array& a, const Options& options = {});
/// The inverse of `rfft`. By default `n` is even.
Array irfft(const Array& a, const Options& options = {});
/// The real transform of a signal with Hermitian symmetry, from its first half.
Array hfft(const Array& a, const Options& options = {});
/// The inverse of `hfft`.
Array ihfft(const Array& a, const Options& options = {});

/// @python s, axes, norm, out
struct AxesOptions {
  /// The length along each of `axes`, where -1 is all of it.
  Shape s = {};
  /// By default all, or as many of the last as `s` has.
  Axes axes = {};
  Norm norm = Norm::backward;
};
/// The transform over several axes.
Array fftn(const Array& a, const AxesOptions& options = {});
/// The inverse of `fftn`.
Array ifftn(const Array& a, const AxesOptions& options = {});
/// `fftn` of real data, with only the frequencies of the last axis that are not negative.
Array rfftn(const Array& a, const AxesOptions& options = {});
/// The inverse of `rfftn`.
Array irfftn(const Array& a, const AxesOptions& options = {});
/// `fftn`, by default over the last two axes.
Array fft2(const Array& a, const AxesOptions& options = {});
/// The inverse of `fft2`.
Array ifft2(const Array& a, const AxesOptions& options = {});
/// `rfftn`, by default over the last two axes.
Array rfft2(const Array& a, const AxesOptions& options = {});
/// The inverse of `rfft2`.
Array irfft2(const Array& a, const AxesOptions& options = {});

/// A copy with frequency 0 in the middle of the axes given, or of all.
/// @python x|a
Array fftshift(const Array& x, const Axes& axes = {});
/// The inverse of `fftshift`.
/// @python x|a
Array ifftshift(const Array& x, const Axes& axes = {});

struct FrequencyOptions {
  /// The distance between samples.
  double d = 1.0;
  std::optional<Device> device = {};
  std::optional<DType> dtype = {};
};
/// The frequency of each result of an `fft` of `n` samples.
Array fftfreq(std::int64_t n, const FrequencyOptions& options = {});
/// The frequency of each result of an `rfft` of `n` samples.
Array rfftfreq(std::int64_t n, const FrequencyOptions& options = {});

}  // namespace fft

}  // namespace kernlink
#pragma GCC visibility pop
