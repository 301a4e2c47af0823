#include <algorithm>
#include <numeric>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "ops/axes.hpp"
#include "ops/image/tiles.hpp"

namespace kernlink::image {
namespace {

/// The weights in the order that stencil.kl takes them: by depth, piece and column, with the last pieces
/// padded.
std::vector<double> weights_by_piece(const std::vector<double>& weights, const Volume& volume,
                                     const Tile& tile) {
  const auto [depth, rows, columns] = volume.taps;
  std::vector<double> ordered;
  for (std::int64_t z = 0; z < depth; ++z) {
    for (std::int64_t top = 0; top < rows; top += tile.piece_rows) {
      for (std::int64_t x = 0; x < columns; ++x) {
        for (std::int64_t y = top; y < top + tile.piece_rows; ++y) {
          ordered.push_back(y < rows ? weights[(z * rows + y) * columns + x] : 0);
        }
      }
    }
  }
  return ordered;
}

void run_volume(const Job& job, const Array& input, const Volume& volume, const std::vector<double>& weights,
                const Finish& finish, const Array& target, bool by_fft) {
  if (by_fft && !input.dtype().is_floating())
    return static_cast<void>(run_fft(job, input, volume, weights, finish, target));
  const DType staged = job.combine == Combine::sum ? job.sum : input.dtype();
  const Tile tile = stencil_tile(job, volume, {input.dtype(), staged, staged, finish.type});
  Builtin kernel =
      filter_kernel(job, "ops/image/stencil.kl", tile.group, volume, input.dtype(), staged, finish);
  kernel.define("REPAIRS", by_fft);
  kernel.define("PIECE_ROWS", tile.piece_rows).define("PIECE_COLUMNS", tile.piece_columns);
  kernel.define("ONE_PIECE", volume.taps[1] == tile.piece_rows && volume.taps[2] == tile.piece_columns);
  kernel.define("LAST_ROWS", (volume.taps[1] - 1) % tile.piece_rows + 1);
  kernel.table(converted(weights_by_piece(weights, volume, tile), job.sum, job.name), ir::room_beside_call);
  FilterArguments arguments = filter_arguments(job, volume, staged, finish);
  const std::int64_t groups = tile.configure(kernel, arguments, volume, input.dtype(), finish.type);
  const std::int64_t pieces = volume.taps[0] * divided_up(volume.taps[1], tile.piece_rows) *
                              divided_up(volume.taps[2], tile.piece_columns);
  if (!by_fft) return kernel.record(groups, target, input, arguments, tile.fused(volume, pieces));

  kernel.fuses(false, false).compile_ahead();
  const Repair repair = run_fft(job, input, volume, weights, finish, target);
  arguments.fft = repair.tiles;
  kernel.launch(groups, {{target, Access::write}, {input}, {repair.survey}}, arguments);
}

/// For axes that are not neighbours: moves them to the end, and the result back.
void run_transposed(const Job& job, const Array& input, Stencil stencil, const Finish& finish,
                    const Array& target) {
  const Array moved = moved_last(input, stencil.axes).clone(),
              moved_target = moved_last(target, stencil.axes);
  std::iota(stencil.axes.begin(), stencil.axes.end(), input.ndim() - static_cast<int>(stencil.axes.size()));
  const Array result = View::fresh(finish.type, moved.shape(), &job.context);
  run_stencil(job, moved, stencil, finish, result);
  moved_target.assign(result);
}

}  // namespace

void run_stencil(const Job& job, const Array& input, const Stencil& given, const Finish& finish,
                 const Array& target) {
  Stencil stencil{.weights = given.weights};
  for (std::size_t index = 0; index < given.axes.size(); ++index) {
    if (given.taps[index] == 1 && (given.weights.size() > 1 || index > 0)) continue;
    stencil.axes.push_back(given.axes[index]);
    stencil.taps.push_back(given.taps[index]);
    stencil.before.push_back(given.before[index]);
  }
  const int rank = static_cast<int>(stencil.axes.size()), first = stencil.axes.front(),
            last = stencil.axes.back();
  if (rank > 3) fail("{}: a kernel or mask that is not separable has at most 3 axes, not {}", job.name, rank);
  if (last - first >= rank) return run_transposed(job, input, stencil, finish, target);

  const Shape& shape = input.shape();
  Volume volume{.pages = element_count(Shape(shape.begin(), shape.begin() + first)),
                .channels = element_count(Shape(shape.begin() + last + 1, shape.end()))};
  const bool by_fft =
      job.combine == Combine::sum && prefers_fft(job, std::ssize(stencil.weights), input.size());
  // One axis with much inside it is a height, and otherwise the pages are.
  const bool down = rank == 1 && volume.channels > 8 && !by_fft;
  for (int index = 0; index < rank; ++index) {
    const int place = down ? 1 : 3 - rank + index;
    volume.extent[place] = shape[first + index];
    volume.taps[place] = stencil.taps[index];
    volume.before[place] = stencil.before[index];
  }
  if (down) volume.extent[2] = std::exchange(volume.channels, 1);
  if (rank == 1 && !down) volume.extent[1] = std::exchange(volume.pages, 1);

  run_volume(job, input, volume, stencil.weights, finish, target, by_fft);
}

}  // namespace kernlink::image
