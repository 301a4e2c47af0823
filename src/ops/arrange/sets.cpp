// Distinct values, and sets of them.
#include "ops/arrange/sets.hpp"

#include "ops/arrange/selection.hpp"
#include "ops/arrange/sort.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/segments.hpp"

namespace kernlink {
namespace {

/// For each entry of the first axis of a sorted row or matrix, whether it differs from the one before.
Array run_starts(const Array& sorted, bool equal_nan) {
  const std::int64_t length = sorted.shape()[0];
  const Array later = sorted.slice(Slice{1}), earlier = sorted.slice(Slice{0, -1});
  Array differs = later != earlier;
  if (equal_nan && is_inexact(sorted.dtype())) differs = differs && !(isnan(later) && isnan(earlier));
  if (sorted.ndim() > 1) differs = any(differs, {1});
  return concat({ones({std::min<std::int64_t>(length, 1)}, beside(sorted, bool_)), differs});
}

Array run_lengths(const Array& starts, std::int64_t length) {
  return diff(starts, {.append = full({}, length)});
}

/// The distinct values of both, together and sorted, so that a value of both comes twice.
Array merged_sets(const Array& first, const Array& second) {
  return sort(concat({unique(first), unique(second)}));
}

/// Integers as distances from the least of them, which are all below `count`.
struct Offsets {
  Array distances;
  std::int64_t least;
  std::int64_t count;
};

/// None unless a row holds integers that span at most `most` values. It waits for the device.
std::optional<Offsets> offsets_of(const Array& row, std::int64_t most) {
  if (!row.dtype().is_integer() || row.dtype() == uint64 || row.size() == 0) return {};
  const std::vector ends = stack({min(row), max(row)}).get<std::int64_t>();
  if (static_cast<std::uint64_t>(ends[1]) - static_cast<std::uint64_t>(ends[0]) >=
      static_cast<std::uint64_t>(most))
    return {};
  return Offsets{row.astype(int64) - ends[0], ends[0], ends[1] - ends[0] + 1};
}

/// Where the integers of a set lie close together, each has a place in a table.
std::optional<Array> looked_up(const Array& elements, const Array& set) {
  if (!elements.dtype().is_integer() || elements.dtype() == uint64) return {};
  const auto offsets = offsets_of(set, 8 * (elements.size() + set.size()));
  if (!offsets) return {};
  // The last entry stands for all that lies outside.
  Array table;
  if (offsets->count <= set.size() / 16) {
    // Writes to one place would take turns.
    table = counts_of(offsets->distances, offsets->count + 1, "isin") != 0;
    evaluate(table);
  } else {
    table = zeros({offsets->count + 1}, beside(set, bool_));
    along_axis(table, offsets->distances, 0, "isin").write(true);
  }
  const Array places = (flat(elements).astype(int64) - offsets->least).astype(uint64);
  return picked(table, minimum(places, offsets->count).astype(int64), "isin").reshape(elements.shape());
}

/// Integers of a short span are counted. The others are sorted by only the digits in which they differ.
UniqueAll distinct_integers(const Offsets& offsets, DType type, const Wanted& wanted) {
  constexpr std::string_view name = "unique";
  const std::int64_t length = offsets.distances.size();
  const auto values_at = [&](const Array& distances) {
    return (distances.astype(int64) + offsets.least).astype(type);
  };
  if (offsets.count <= length / 16) {
    const Array counts = counts_of(offsets.distances, offsets.count, name), present = flatnonzero(counts);
    return {.values = values_at(present), .counts = picked(counts, present, name)};
  }
  const Array sorted = sorted_below(offsets.distances, offsets.count, name);
  const Array starts = flatnonzero(run_starts(sorted, false));
  return {.values = values_at(picked(sorted, starts, name)),
          .counts = wanted.counts ? run_lengths(starts, length) : Array()};
}

Array is_member(const Array& elements, const Array& set) {
  constexpr std::int64_t few = 8;
  if (set.size() <= few || elements.size() <= 1) return any(expand_dims(elements, {-1}) == set, {-1});
  if (auto found = looked_up(elements, set)) return *found;
  const Array sorted = sort(set), places = minimum(searchsorted(sorted, flat(elements)), set.size() - 1);
  return picked(sorted, places, "isin").reshape(elements.shape()) == elements;
}

}  // namespace

UniqueAll distinct_entries(const Array& array, const UniqueOptions& options, const Wanted& wanted) {
  constexpr std::string_view name = "unique";
  require_numbers(array, name);
  settled_home(array, name);
  const int axis = options.axis ? resolve_axis(*options.axis, array.shape(), name) : 0;
  const Array entries = options.axis ? moveaxis(array, {axis}, {0}) : flat(array);
  const std::int64_t length = entries.shape()[0];
  const bool is_row = entries.ndim() == 1;
  const Array table = is_row ? entries : entries.reshape({length, length > 0 ? entries.size() / length : 0});

  // Below this length, learning the span would cost more than it saves.
  constexpr std::int64_t long_row = 4096;
  const auto offsets = is_row && length >= long_row ? offsets_of(table, INT32_MAX - 1) : std::nullopt;
  if (offsets && !wanted.positions) return distinct_integers(*offsets, array.dtype(), wanted);

  Array order = positions_beside(array, length);
  if (!is_row && table.size() > 0) order = lexsort(unstack(fliplr(table), 1));
  if (is_row && wanted.positions)
    order = offsets ? order_of(offsets->distances, offsets->count, name).astype(int64) : argsort(table);
  const Array sorted = is_row && !wanted.positions
                           ? sort(table)
                           : along_axis(table, laid_along(order, 0, table.ndim()), 0, name).read();
  const Array is_first = run_starts(sorted, options.equal_nan && is_row);
  if (is_row && !wanted.counts && !wanted.positions) return {.values = gather(sorted, {is_first})};
  const Array starts = flatnonzero(is_first);

  UniqueAll found;
  if (wanted.counts) found.counts = run_lengths(starts, length);
  if (wanted.positions || !is_row) found.indices = picked(order, starts, name);
  found.values = is_row ? picked(sorted, starts, name) : take(array, found.indices, {axis});
  if (wanted.inverse) {
    const Array inverse = View::fresh(int64, {length}, View::of(array, name).home());
    along_axis(inverse, order, 0, name).write(cumsum(is_first) - 1);
    found.inverse_indices = length > 0 ? inverse : order;
    if (!options.axis) found.inverse_indices = found.inverse_indices.reshape(array.shape());
  }
  return found;
}

Array unique(const Array& ar, const UniqueOptions& options) {
  return distinct_entries(ar, options, {}).values;
}

Array unique_values(const Array& x) { return unique(x, {.equal_nan = false}); }

UniqueCounts unique_counts(const Array& x) {
  const UniqueAll found = distinct_entries(x, {.equal_nan = false}, {.counts = true});
  return {found.values, found.counts};
}

UniqueInverse unique_inverse(const Array& x) {
  const UniqueAll found = distinct_entries(x, {.equal_nan = false}, {.positions = true, .inverse = true});
  return {found.values, found.inverse_indices};
}

UniqueAll unique_all(const Array& x) { return distinct_entries(x, {.equal_nan = false}, {true, true, true}); }

Array isin(const Array& element, const Array& test_elements, bool invert) {
  settled_home(std::array{element, test_elements}, "isin");
  const Array found = is_member(element, flat(test_elements));
  return invert ? !found : found;
}

Array intersect1d(const Array& ar1, const Array& ar2) {
  const Array both = merged_sets(ar1, ar2);
  return gather(both, {!run_starts(both, false)});
}

Array union1d(const Array& ar1, const Array& ar2) { return unique(concat({flat(ar1), flat(ar2)})); }

Array setdiff1d(const Array& ar1, const Array& ar2, bool assume_unique) {
  const Array values = assume_unique ? flat(ar1) : unique(ar1);
  return gather(values, {isin(values, ar2, true)});
}

Array setxor1d(const Array& ar1, const Array& ar2) {
  const Array both = merged_sets(ar1, ar2), is_first = run_starts(both, false);
  return gather(both, {is_first && roll(is_first, {-1})});
}

}  // namespace kernlink
