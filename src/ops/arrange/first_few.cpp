// The first few of each row's order, found with no sort.
#include "ops/arrange/row_sort.hpp"

namespace kernlink {
namespace {

/// The first few of a long row are among the first few of its chunks, and the elements after the last chunk.
Array first_few_of_chunks(const Array& rows, std::int64_t count, bool descending,
                          std::string_view operation) {
  constexpr std::int64_t chunk = 2048;
  const std::int64_t length = rows.shape().back(), chunks = length / chunk, whole = chunks * chunk;
  const Array lines = rows.reshape({-1, length});
  const Array within = *first_few_in_order(lines(Slice{}, Slice{0, whole}).reshape({-1, chunks, chunk}), 2,
                                           count, descending, operation);
  const Array places = within + expand_dims(positions_beside(rows, chunks) * chunk, {1});
  const Array rest =
      broadcast_to(positions_beside(rows, length - whole) + whole, {lines.shape()[0], length - whole});
  const Array candidates = concat({places.reshape({lines.shape()[0], -1}), rest}, {1});
  const Array best = *first_few_in_order(along_axis(lines, candidates, 1, operation).read(), 1, count,
                                         descending, operation);
  return along_axis(candidates, best, 1, operation)
      .read()
      .reshape(with_extent(rows.shape(), rows.ndim() - 1, count));
}

}  // namespace

std::optional<Array> first_few_in_order(const Array& array, int axis, std::int64_t count, bool descending,
                                        std::string_view operation) {
  constexpr std::int64_t most_kept = 16;
  const std::int64_t length = array.shape()[axis];
  if (count < 1 || count > most_kept || array.size() == 0 || length > 1 << 30 || array.dtype().width() > 1 ||
      array.dtype().is_complex())
    return {};
  const int group = std::min(settled_home(array, operation).work_shape().group, 64);
  const std::int64_t team = power_at_most(std::min<std::int64_t>(length / (8 * count), group));
  const std::array axes{axis};
  // A few long rows would leave most of a GPU idle.
  if (group > 1 && length > 4096 && array.size() / length < length / 16)
    return moved_back(first_few_of_chunks(moved_last(plain(array), axes), count, descending, operation),
                      axes);
  return moved_back(
      RowSort(moved_last(plain(array), axes), descending, true, operation).first_places(count, group, team),
      axes);
}

}  // namespace kernlink
