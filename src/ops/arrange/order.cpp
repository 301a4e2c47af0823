// What is built on the sort: orders by several keys, partitions, and the first few.
#include "ops/arrange/ranks.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/arrange/sort.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

void require_kth(const Array& array, const Shape& kth, std::optional<int> axis, std::string_view name) {
  const std::int64_t length = axis ? array.shape()[resolve_axis(*axis, array.shape(), name)] : array.size();
  for (const std::int64_t k : kth) {
    if (array.size() > 0 && (k < -length || k >= length))
      fail("{}: `kth` is {}, which is outside an axis of {} entries", name, k, length);
  }
}

/// `of_row` for each line along `axis`, if the lines are long enough to select from and it gives a row for
/// each. With no axis, the whole array is one line.
std::optional<Array> for_long_lines(const Array& a, std::optional<int> axis, std::string_view name,
                                    const std::function<std::optional<Array>(const Array&)>& of_row) {
  const Array whole = flat_unless(axis, a);
  const std::array along{resolve_axis(axis.value_or(0), whole.shape(), name)};
  const Array moved = moved_last(whole, along);
  const std::int64_t length = moved.shape().back();
  if (a.size() == 0 || !is_worth_selecting(a, length)) return {};
  const Array lines = moved.reshape({-1, length});
  std::vector<Array> rows;
  for (std::int64_t line = 0; line < lines.shape()[0]; ++line) {
    std::optional<Array> row = of_row(lines(line));
    if (!row) return {};
    rows.push_back(*std::move(row));
  }
  const Array all = (rows.size() > 1 ? stack(rows) : rows[0])
                        .reshape(with_extent(moved.shape(), moved.ndim() - 1, rows[0].size()));
  return moved_back(all, along);
}

/// A row, or its `places`, with all the ranks from the least of `kth` to the greatest where a sort puts them.
std::optional<Array> partitioned(const Array& row, Shape kth, bool places, std::string_view name) {
  if (kth.empty()) return {};
  for (std::int64_t& k : kth) k += k < 0 ? row.size() : 0;
  const auto [first, last] = std::ranges::minmax(kth);
  if (last - first >= row.size() / 4) return {};
  const auto [items, start, end] = parted(row, bracket_around(row, first, last, false, name), places, name);
  if (start > first || end <= last) return {};
  const Array band = items.slice(Slice{start, end});
  band.assign(places ? picked(band, argsort(picked(row, band, name)), name) : sort(band));
  return items;
}

/// The start of `argsort(row)`.
std::optional<Array> first_in_order(const Array& row, std::int64_t k, bool descending) {
  const auto band =
      k > 0 && k < row.size() / 4 ? band_around(row, 0, k - 1, descending, "top_k") : std::nullopt;
  if (!band) return {};
  const Array order = argsort(picked(row, band->positions, "top_k"), {0, descending});
  return picked(band->positions, order.slice(Slice{0, k}), "top_k");
}

}  // namespace

Array sort_complex(const Array& a) {
  const bool is_narrow = a.dtype() == complex64 || (a.dtype().is_integer() && a.dtype().size() <= 2);
  return as_type(sort(a), is_narrow ? complex64 : supported_beside(a, complex128));
}

Array lexsort(const std::vector<Array>& keys, int axis) {
  if (keys.empty()) fail("lexsort: there are no keys");
  for (const Array& key : keys) {
    if (key.shape() != keys[0].shape())
      fail("lexsort: shapes {} and {} differ", shape_text(keys[0].shape()), shape_text(key.shape()));
  }
  if (keys[0].ndim() == 0) return zeros({}, beside(keys[0], int64));
  axis = resolve_axis(axis, keys[0].shape(), "lexsort");
  Array order = argsort(keys[0], {axis});
  for (const Array& key : std::span(keys).subspan(1)) {
    const Array step = argsort(along_axis(key, order, axis, "lexsort").read(), {axis});
    order = along_axis(order, step, axis, "lexsort").read();
  }
  return order;
}

Array partition(const Array& a, const Shape& kth, std::optional<int> axis) {
  require_kth(a, kth, axis, "partition");
  const auto of_row = [&](const Array& row) { return partitioned(row, kth, false, "partition"); };
  if (auto selected = for_long_lines(a, axis, "partition", of_row)) return *std::move(selected);
  return sort(a, {axis});
}

Array argpartition(const Array& a, const Shape& kth, std::optional<int> axis) {
  require_kth(a, kth, axis, "argpartition");
  const auto of_row = [&](const Array& row) { return partitioned(row, kth, true, "argpartition"); };
  if (auto selected = for_long_lines(a, axis, "argpartition", of_row)) return *std::move(selected);
  return argsort(a, {axis});
}

Top top_k(const Array& a, std::int64_t k, const TopOptions& options) {
  const int axis = resolve_axis(options.axis, a.shape(), "top_k");
  if (k < 0 || k > a.shape()[axis])
    fail("top_k: axis {} of shape {} does not have {} entries", axis, shape_text(a.shape()), k);
  const bool descending = options.mode == Extremes::largest;
  const auto by_sample = [&] {
    return for_long_lines(a, axis, "top_k",
                          [&](const Array& row) { return first_in_order(row, k, descending); });
  };
  // A sample is the quicker way on a CPU, but makes the host wait for a GPU.
  const bool is_gpu = settled_home(a, "top_k").work_shape().group > 1;
  std::optional<Array> selected = is_gpu ? std::nullopt : by_sample();
  if (!selected) selected = first_few_in_order(a, axis, k, descending, "top_k");
  if (!selected && is_gpu) selected = by_sample();
  const Array places =
      copied(selected ? *selected : part_along(argsort(a, {axis, descending}), axis, Slice{0, k}));
  return {k > 0 ? along_axis(a, places, axis, "top_k").read() : places.astype(a.dtype()), places};
}

}  // namespace kernlink
