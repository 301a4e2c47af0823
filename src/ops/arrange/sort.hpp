#pragma once

#include "ops/axes.hpp"

namespace kernlink {

/// `argsort` of a row of integers from 0 up to `limit`, which takes only the passes that those need. The
/// result has as narrow a type as holds it.
Array order_of(const Array& row, std::int64_t limit, std::string_view operation);

/// Such a row sorted, in int32 or int64.
Array sorted_below(const Array& row, std::int64_t limit, std::string_view operation);

/// The first `count` entries of `argsort` along an axis, if so few are quicker to find than to sort.
std::optional<Array> first_few_in_order(const Array& array, int axis, std::int64_t count, bool descending,
                                        std::string_view operation);

/// Two elements with no axes that bound a band of values. One that is absent leaves that side open.
struct Bracket {
  std::optional<Array> low, high;
};

struct Parted {
  /// The elements, or the places that they had.
  Array items;
  /// Where the band now lies.
  std::int64_t start, end;
};

/// A long row of real numbers with those before a band first, and those after it last, in one pass.
Parted parted(const Array& row, const Bracket& bracket, bool places, std::string_view operation);

struct SortedKeys {
  Array keys, order;
};

/// `order_of`, with the integers in that order, as int32 or int64. That is quicker than to gather them.
SortedKeys sorted_keys(const Array& row, std::int64_t limit, std::string_view operation);

}  // namespace kernlink
