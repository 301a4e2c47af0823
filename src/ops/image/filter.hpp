#pragma once

#include <array>

#include "kernels/shared_structs.hpp"
#include "ops/image/subject.hpp"

// The methods that filters run on. Each correlates: an output's first tap lies `before` places ahead of it.
// Their inputs and targets are addressable, and are not empty.
namespace kernlink::image {

#include "ops/image/filter_arguments.kl"

enum class Combine { sum, minimum, maximum };

/// What all passes of one filter share.
struct Job {
  Context& context;
  std::string_view name;
  Combine combine;
  /// The type that values are combined in.
  DType sum;
  Padding::Mode padding;
  Scalar fill;
  Method method = Method::automatic;
};

/// A filter along one axis. With no weights it is a window, in which every tap counts alike.
struct Pass {
  int axis;
  std::int64_t taps;
  std::int64_t before;
  std::vector<double> weights = {};
};

/// A filter with a weight for each tap, in row-major order over ascending `axes`. For an extreme, a weight
/// says whether its tap counts.
struct Stencil {
  std::vector<int> axes;
  Shape taps;
  Shape before;
  std::vector<double> weights;

  /// From a user's kernel or mask, which has an axis for each of `axes` in any order. Convolution mirrors it.
  static Stencil of(const Array& kernel, const std::vector<int>& axes, bool mirrored,
                    std::string_view operation, std::string_view what);
};

/// Adds to `reach` how far an output's taps lie from it, along each axis.
void add_reach(Shape& reach, const std::vector<Pass>& passes, const std::optional<Stencil>& stencil);

/// Passes of one kind, along different axes.
void run_separable(Job job, Array input, std::vector<Pass> passes, const Finish& finish, const Array& target);
void run_stencil(const Job& job, const Array& input, const Stencil& stencil, const Finish& finish,
                 const Array& target);

/// An array as [pages][depth][height][width][channels], and a filter over the three middle axes.
struct Volume {
  std::int64_t pages = 1;
  std::array<std::int64_t, 3> extent{1, 1, 1};
  std::int64_t channels = 1;
  std::array<std::int64_t, 3> taps{1, 1, 1};
  std::array<std::int64_t, 3> before{};

  std::int64_t row_length() const { return extent[2] * channels; }
};

/// The arguments of a kernel that includes filter.kl, with one tile along each axis.
FilterArguments filter_arguments(const Job& job, const Volume& volume, DType staged, const Finish& finish);

/// A kernel file that includes filter.kl, with the parameters of that file and of padding.kl set.
Builtin filter_kernel(const Job& job, std::string_view file, int group, const Volume& volume, DType input,
                      DType staged, const Finish& finish);

/// The FFT's tiles, and what it found in each.
struct Repair {
  Array survey;
  FftTiles tiles;
};
/// Whether the FFT is likely to be the quicker for so many taps, and is installed.
bool prefers_fft(const Job& job, std::int64_t taps, std::int64_t elements);
/// It returns what the direct method must do again if the input is floating.
Repair run_fft(const Job& job, const Array& input, const Volume& volume, const std::vector<double>& weights,
               const Finish& finish, const Array& target);

}  // namespace kernlink::image
