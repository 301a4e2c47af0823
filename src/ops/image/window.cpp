#include "ops/image/window.hpp"

namespace kernlink::image {

WindowKernel::WindowKernel(const Job& job, std::string_view file, int group, const Volume& volume,
                           DType input, DType output, std::array<std::int64_t, 2> tile,
                           std::array<std::int64_t, 2> block_taps)
    : kernel(filter_kernel(job, file, group, volume, input, input, Finish::of(output))),
      arguments(filter_arguments(job, volume, input, Finish::of(output))) {
  kernel.define("TILE_ROWS", tile[0]).define("STAGED_ROWS", tile[0] + block_taps[0] - 1);
  kernel.define("TILE_COLUMNS", tile[1])
      .define("STAGED_COLUMNS", tile[1] + (block_taps[1] - 1) * volume.channels);
  const std::array counts{volume.extent[0], divided_up(volume.extent[1], tile[0]),
                          divided_up(volume.row_length(), tile[1])};
  std::ranges::copy(counts, arguments.grid.tiles);
  groups_ = volume.pages * counts[0] * counts[1] * counts[2];
}

void WindowKernel::launch(const Array& target, const Array& input) const {
  kernel.launch(groups_, {{target, Access::overwrite}, {input}}, arguments);
}

Volume with_taps(const Planes& planes, const Stencil& stencil) {
  Volume volume = planes.volume;
  std::ranges::copy(stencil.taps, volume.taps.begin() + planes.place_of(0));
  std::ranges::copy(stencil.before, volume.before.begin() + planes.place_of(0));
  if (planes.rank == 1) volume.extent[1] = std::exchange(volume.pages, 1);
  return volume;
}

std::vector<std::array<int, 3>> taps_that_count(const Volume& volume, const Stencil& stencil) {
  const auto rows = static_cast<int>(volume.taps[1]), columns = static_cast<int>(volume.taps[2]);
  std::vector<std::array<int, 3>> taps;
  for (int index = 0; index < std::ssize(stencil.weights); ++index) {
    if (stencil.weights[index] != 0)
      taps.push_back({index / columns / rows, index / columns % rows, index % columns});
  }
  return taps;
}

}  // namespace kernlink::image
