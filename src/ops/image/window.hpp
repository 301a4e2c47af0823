#pragma once

#include "ops/image/planes.hpp"

namespace kernlink::image {

/// A launch of a kernel that includes window.kl.
class WindowKernel {
 public:
  /// A group makes `tile` rows and elements, from blocks that are larger by `block_taps` less one.
  WindowKernel(const Job& job, std::string_view file, int group, const Volume& volume, DType input,
               DType output, std::array<std::int64_t, 2> tile, std::array<std::int64_t, 2> block_taps);

  Builtin kernel;
  FilterArguments arguments;

  void launch(const Array& target, const Array& input) const;

 private:
  std::int64_t groups_;
};

/// The volume of `planes`, with a stencil's taps. Lines are filtered as the rows of one plane.
Volume with_taps(const Planes& planes, const Stencil& stencil);

/// The places of a stencil's weights that are not zero, as depth, row and column.
std::vector<std::array<int, 3>> taps_that_count(const Volume& volume, const Stencil& stencil);

}  // namespace kernlink::image
