#include "ops/arrange/sort.hpp"

#include "array/facts.hpp"
#include "ops/arrange/row_sort.hpp"

namespace kernlink {
namespace {

/// Whether long rows are in order already, and have no NaN. Only a CPU looks, since a GPU would be waited
/// for.
bool are_in_order(const Array& rows, bool descending, std::string_view name) {
  if (settled_home(rows, name).work_shape().group > 1 || rows.shape().back() <= 2048 || rows.size() < 1 << 15)
    return false;
  const auto rise = [&](const Array& lines) {
    const int last = lines.ndim() - 1;
    const Array earlier = part_along(lines, last, Slice{0, -1}), later = part_along(lines, last, Slice{1});
    return all(descending ? earlier >= later : earlier <= later).item<bool>();
  };
  evaluate(rows);
  std::vector<Index> sample(rows.ndim(), 0);
  sample.back() = Slice{{}, {}, rows.shape().back() / 64};
  return rise(rows.slice(sample)) && rise(rows);
}

/// By the device's own routine, where it has one that is quicker than our kernels.
std::optional<Array> sorted_by_routine(const Array& rows, bool descending, std::string_view name) {
  Context& context = settled_home(rows, name);
  const std::int64_t length = rows.shape().back(), count = rows.size() / length;
  const std::int64_t cores = context.info().compute_units;
  // Our kernels sort many short rows abreast, and share a few long ones among the cores.
  const bool suits_kernels =
      (length < 512 && count >= 16) || (2 * count <= cores && length * cores > 1 << 19);
  if (context.work_shape().group > 1 || rows.dtype().size() < 4 || suits_kernels) return {};
  const RowSorter sorter = context.backend().row_sorter();
  if (sorter == nullptr) return {};

  const Array source = addressable(context, rows);
  Array result = View::fresh(rows.dtype(), rows.shape(), &context);
  const View &in = View::of(source, name), &out = View::of(result, name);
  const std::array<Use, 2> uses{{{in.storage.get(), Access::read}, {out.storage.get(), Access::overwrite}}};
  Gate gate(context, uses, name);
  const Address first = gate.address(*in.storage) + in.byte_offset();
  const SortCall call{in.dtype, count, length, descending, first, gate.address(*out.storage)};
  context.command([&] { return fmt::format("{} of {}, by quicksort", name, in.dtype.name()); },
                  [&] { sorter(call); });
  gate.commit();
  return result;
}

Array sorted_rows(const Array& rows, bool descending, bool places, std::string_view name) {
  if (are_in_order(rows, descending, name)) {
    return copied(places ? broadcast_to(positions_beside(rows, rows.shape().back()), rows.shape()) : rows);
  }
  if (!places) {
    if (auto result = sorted_by_routine(rows, descending, name)) return *std::move(result);
  }
  return RowSort(rows, descending, places, name).run(static_cast<int>(rows.dtype().size()));
}

/// Stable sorts by each component, from the last to the first.
Array order_by_components(const Array& rows, bool descending, std::string_view name) {
  const Array components = rows.components();
  const int last = rows.ndim() - 1;
  Array order;
  const auto refine = [&](const Array& key, bool backwards) {
    const bool first = View::is_empty_handle(order);
    const Array step =
        sorted_rows(first ? key : along_axis(key, order, last, name).read(), backwards, true, name);
    order = first ? step : along_axis(order, step, last, name).read();
  };
  for (std::int64_t part = components.shape().back(); part-- > 0;)
    refine(part_along(components, last + 1, part), descending);
  if (rows.dtype().is_complex()) refine(isnan(real(rows)).astype(uint8) * 2 + isnan(imag(rows)), false);
  return order;
}

Array sorted(const Array& array, const SortOptions& options, bool places, std::string_view name) {
  if (!options.axis) return sorted(array.reshape({array.size()}), {0, options.descending}, places, name);
  const std::array axis{resolve_axis(*options.axis, View::of(array, name).shape, name)};
  if (array.size() == 0) return zeros(array.shape(), {places ? int64 : array.dtype(), array.device()});
  const Array rows = moved_last(plain(array), axis);
  const bool simple = array.dtype().width() == 1 && !array.dtype().is_complex();
  const Array result = simple ? sorted_rows(rows, options.descending, places, name)
                              : order_by_components(rows, options.descending, name);
  if (places) return as_type(moved_back(result, axis), int64);
  return moved_back(simple ? result : along_axis(rows, result, rows.ndim() - 1, name).read(), axis);
}

int bytes_below(std::int64_t limit) {
  const auto greatest = static_cast<std::uint64_t>(std::max<std::int64_t>(limit - 1, 1));
  return static_cast<int>(divided_up(std::bit_width(greatest), 8));
}

RowSort key_sort(const Array& row, std::int64_t limit, bool places, std::string_view operation) {
  // Every interpreter has the signed types.
  return {row.astype(limit > INT32_MAX ? int64 : int32), false, places, operation};
}

}  // namespace

Parted parted(const Array& row, const Bracket& bracket, bool places, std::string_view operation) {
  return RowSort(row, false, places, operation).part_by(bracket);
}

Array order_of(const Array& row, std::int64_t limit, std::string_view operation) {
  return key_sort(row, limit, true, operation).run(bytes_below(limit));
}

Array sorted_below(const Array& row, std::int64_t limit, std::string_view operation) {
  return key_sort(row, limit, false, operation).run(bytes_below(limit));
}

SortedKeys sorted_keys(const Array& row, std::int64_t limit, std::string_view operation) {
  return key_sort(row, limit, true, operation).run_with_keys(bytes_below(limit));
}

Array sort(const Array& array, const SortOptions& options) { return sorted(array, options, false, "sort"); }
Array argsort(const Array& array, const SortOptions& options) {
  Array order = sorted(atleast_1d(array), options, true, "argsort");
  if (order.size() > 0 && order.ndim() > 0) {
    const std::int64_t length =
        order.shape()[resolve_axis(options.axis.value_or(0), order.shape(), "argsort")];
    remember_bounds(order, {0, length - 1}, version_of(order));
  }
  return order;
}

}  // namespace kernlink
