#include "ops/arrange/ranks.hpp"
#include "ops/arrange/row_sort.hpp"

#include <cmath>

#include "ops/arrange/selection.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink {
namespace {

/// One element from each of `count` equal stretches. Their places vary, in case the row repeats itself.
Array sample_of(const Array& row, std::int64_t count, std::string_view operation) {
  const std::int64_t stretch = row.size() / count;
  const Array turns = counter_array({count}, {1}, &settled_home(row, operation));
  const Array scrambled = bitwise_right_shift(turns * (turns + 40503) * 2654435761, 16);
  return picked(row, turns * stretch + scrambled % stretch, operation);
}

/// The lanes that had best select from each of `rows`. None where sorting is quicker: several very short rows
/// share a group there, and a few long ones are spread over the whole device.
std::optional<int> selecting_group(const Array& rows, std::string_view operation) {
  constexpr int least_group = 32;
  const int most_group = settled_home(rows, operation).work_shape().group;
  const std::int64_t length = rows.shape()[1], longest = rows.shape()[0] >= 64 ? 1 << 24 : 50'000;
  if (most_group < least_group || rows.dtype().width() > 1 || rows.dtype() == bool_) return {};
  if (length < 2 * least_group || length > longest) return {};
  return std::clamp(static_cast<int>(power_at_most(length / 8)), least_group, most_group);
}

}  // namespace

bool is_worth_selecting(const Array& lines, std::int64_t length) {
  if (lines.dtype().is_complex() || lines.dtype().width() > 1 || lines.dtype().size() == 1) return false;
  // A GPU sorts the shorter rows in less time than a search's waits take.
  const std::int64_t least_bytes = settled_home(lines, {}).info().gpu ? 24 << 20 : 512 << 10;
  return length * lines.dtype().size() >= least_bytes;
}

Bracket bracket_around(const Array& row, std::int64_t first, std::int64_t last, bool descending,
                       std::string_view operation) {
  evaluate(row);
  const std::int64_t count = std::clamp<std::int64_t>(row.size() / 256, 1024, 32768);
  const Array sample = sort(sample_of(row, count, operation), {0, descending});
  // A rank's place in the sample is binomial, and this goes five deviations to one `side` of it.
  const auto place_of = [&](std::int64_t rank, int side) {
    const double share = static_cast<double>(rank) / static_cast<double>(row.size()),
                 mean = share * static_cast<double>(count);
    return std::llround(mean + side * (5 * std::sqrt(mean * (1 - share)) + 6));
  };
  Bracket bracket;
  if (const std::int64_t low = place_of(first, -1); low >= 0) bracket.low = sample(low);
  if (const std::int64_t high = place_of(last, 1); high < count) bracket.high = sample(high);
  return bracket;
}

std::optional<Band> band_around(const Array& row, std::int64_t first, std::int64_t last, bool descending,
                                std::string_view operation) {
  const auto [low, high] = bracket_around(row, first, last, descending, operation);
  const auto precedes = [&](const Array& a, const Array& b) { return descending ? a > b : a < b; };
  const Array comes_before = low ? precedes(row, *low) : zeros(row.shape(), beside(row, bool_));
  Array is_within = !comes_before;
  if (row.dtype().is_floating()) is_within = is_within && !isnan(row);
  if (high) is_within = is_within && !precedes(*high, row);
  const Array before = sum(comes_before, {.dtype = row.size() <= INT32_MAX ? int32 : int64});
  Band band{.positions = positions_of(is_within, operation), .count_before = before.item<std::int64_t>()};
  if (band.count_before > first || band.count_before + band.positions.size() <= last) return {};
  return band;
}

Array sorted_part(const Array& row, std::int64_t first, std::int64_t last, std::string_view operation) {
  const auto band =
      is_worth_selecting(row, row.size()) ? band_around(row, first, last, false, operation) : std::nullopt;
  if (!band) return copied(sort(row).slice(Slice{first, last + 1}));
  const Array values = picked(row, band->positions, operation);
  first -= band->count_before, last -= band->count_before;
  // A band that is not much shorter is full of equal values.
  if (values.size() > row.size() / 4) return copied(sort(values).slice(Slice{first, last + 1}));
  return sorted_part(values, first, last, operation);
}

std::pair<Array, Array> around_rank(const Array& rows, std::int64_t rank, std::string_view operation) {
  const std::int64_t length = rows.shape()[1];
  if (const auto group = selecting_group(rows, operation)) {
    const Array found = RowSort(rows, false, false, operation).around_rank(rank, *group);
    return {found.slice(0), found.slice(1)};
  }
  const Array sorted = sort(rows), last = sorted.slice(Slice{}, -1);
  const auto at = [&](std::int64_t place) {
    const Array column = sorted.slice(Slice{}, std::min(place, length - 1));
    // A sort puts NaN last.
    return rows.dtype().is_floating() ? where(isnan(last), last, column) : copied(column);
  };
  return {at(rank), at(rank + 1)};
}

}  // namespace kernlink
