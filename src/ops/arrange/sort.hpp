#pragma once

#include "ops/axes.hpp"

namespace kernlink {

/// `argsort` of a row of integers from 0 up to `limit`, which takes only the passes that those need. The
/// result has as narrow a type as holds it.
Array order_of(const Array& row, std::int64_t limit, std::string_view operation);

/// The first `count` entries of `argsort` along an axis, if so few are quicker to find than to sort.
std::optional<Array> first_few_in_order(const Array& array, int axis, std::int64_t count, bool descending,
                                        std::string_view operation);

struct SortedKeys {
  Array keys, order;
};

/// `order_of`, with the integers in that order, as int32 or int64. That is quicker than to gather them.
SortedKeys sorted_keys(const Array& row, std::int64_t limit, std::string_view operation);

}  // namespace kernlink
