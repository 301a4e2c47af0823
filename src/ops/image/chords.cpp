#include "ops/image/chords.hpp"

#include <bit>

#include "ops/image/window.hpp"

namespace kernlink::image {
namespace {

/// Appends to chords.kl's table the piece of the mask that starts at `corner`, unless it is empty.
void add_piece(std::vector<std::int32_t>& table, const Volume& volume, const Stencil& mask,
               std::array<std::int64_t, 3> corner, std::array<std::int64_t, 2> piece, std::int64_t pitch) {
  const std::int64_t rows = std::min(piece[0], volume.taps[1] - corner[1]),
                     columns = std::min(piece[1], volume.taps[2] - corner[2]);
  std::vector<std::vector<std::int64_t>> reads;
  for (std::int64_t y = 0; y < rows; ++y) {
    const double* row =
        &mask.weights[(corner[0] * volume.taps[1] + corner[1] + y) * volume.taps[2] + corner[2]];
    for (std::int64_t start = 0, end = 0; start < columns; start = ++end) {
      while (end < columns && row[end] != 0) ++end;
      if (end == start) continue;
      // Two stretches cover up to twice their length.
      const std::size_t level = std::max<std::size_t>(std::bit_width<std::uint64_t>(end - start - 1), 1) - 1;
      reads.resize(std::max(reads.size(), level + 1));
      reads[level].insert(reads[level].end(), {y * pitch + start, y * pitch + end - (1 << level)});
    }
  }
  if (reads.empty()) return;
  ++table[0];
  table.insert(table.end(), corner.begin(), corner.end());
  table.push_back(static_cast<std::int32_t>(reads.size()));
  for (const auto& offsets : reads) {
    table.push_back(static_cast<std::int32_t>(offsets.size()));
    table.insert(table.end(), offsets.begin(), offsets.end());
  }
}

}  // namespace

std::optional<Array> extreme_by_chords(const Job& job, const Array& input, const Stencil& mask) {
  if (std::ssize(mask.weights) < 49 || mask.axes.size() > 3 || mask.taps.back() < 5) return {};
  const Planes planes(Subject(input, job.name), mask.axes);
  const Volume volume = with_taps(planes, mask);
  const int group = job.context.work_shape().group;
  if (group > 1 && group % 64 != 0) return {};
  const DType type = input.dtype();
  const auto evenly = [&](std::int64_t taps) {
    return divided_up(taps, divided_up(taps, group > 1 ? 33 : 65));
  };
  const std::array piece{evenly(volume.taps[1]), evenly(volume.taps[2])};
  std::array<std::int64_t, 2> tile{64, group > 1 ? 64 : 512 / type.size()};
  const auto bytes = [&] { return 2 * (tile[0] + piece[0] - 1) * (tile[1] + piece[1] - 1) * type.size(); };
  const std::int64_t room = std::min<std::int64_t>(job.context.info().shared_memory_bytes, 48 << 10);
  while (group > 1 && bytes() > room && tile[0] * tile[1] > group)
    tile[tile[0] >= tile[1] || tile[1] == 32 ? 0 : 1] /= 2;
  if (group > 1 && bytes() > room) return {};

  std::vector<std::int32_t> table{0};
  for (std::int64_t z = 0; z < volume.taps[0]; ++z) {
    for (std::int64_t y = 0; y < volume.taps[1]; y += piece[0]) {
      for (std::int64_t x = 0; x < volume.taps[2]; x += piece[1])
        add_piece(table, volume, mask, {z, y, x}, piece, tile[1] + piece[1] - 1);
    }
  }
  if (std::ssize(table) > std::ssize(mask.weights)) return {};
  WindowKernel filter(job, "ops/image/chords.kl", group, volume, type, type, tile, piece);
  // The table's size is part of the kernel, so rounding it up lets like masks share one.
  table.resize(std::bit_ceil(table.size()));
  filter.kernel.table(HostArray(HostView(table)));
  const Array target = View::fresh(type, planes.shape(), &job.context);
  filter.launch(target, addressable(job.context, planes.arranged(input)));
  return planes.restored(target);
}

}  // namespace kernlink::image
