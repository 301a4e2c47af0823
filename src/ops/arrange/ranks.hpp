#pragma once

#include <optional>

#include "ops/arrange/sort.hpp"

// Finds the elements that a sort would put at some ranks of a long row, without sorting it, as Floyd and
// Rivest do. A sorted sample gives two bounds that almost surely enclose those ranks. One pass counts what
// comes before the bounds, and another collects the few elements between them.
namespace kernlink {

/// Whether that is quicker than sorting, for `lines` of this `length`.
bool is_worth_selecting(const Array& lines, std::int64_t length);

/// The bounds for the ranks from `first` to `last`.
Bracket bracket_around(const Array& row, std::int64_t first, std::int64_t last, bool descending,
                       std::string_view operation);

/// The elements of a row that lie between two bounds. NaN comes after them, as it does in a sort.
struct Band {
  /// Those of the elements within, rising.
  Array positions;
  std::int64_t count_before;
};

/// A band that has the ranks from `first` to `last`, and few others. None where the sample has misled, or
/// where some of those ranks are NaN.
std::optional<Band> band_around(const Array& row, std::int64_t first, std::int64_t last, bool descending,
                                std::string_view operation);

/// `sort(row)[first : last + 1]`.
Array sorted_part(const Array& row, std::int64_t first, std::int64_t last, std::string_view operation);

/// For each row of a matrix, the elements that a sort would put at `rank` and at the next rank. Both are NaN
/// for a row that has one. Where there is no next rank, the second means nothing.
std::pair<Array, Array> around_rank(const Array& rows, std::int64_t rank, std::string_view operation);

}  // namespace kernlink
