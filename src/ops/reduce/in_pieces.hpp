#pragma once

#include "array/cutting.hpp"
#include "ops/reduce/along_axes.hpp"

namespace kernlink {

/// Whether it is plain that `array` cannot be read on its device at once.
bool needs_pieces(const Array& array, std::string_view name);

/// Gives totals of `types` for a piece, which lies under a box. They lack the axes that are reduced.
using PieceTotals = std::function<std::vector<Array>(const Array& piece, const Box& box)>;
/// Those totals for all of `array`, as `type`. Along each of `axes` they have an entry for each piece, and
/// `in_order` keeps the pieces in row-major order.
std::vector<Array> totals_of_pieces(const Array& array, std::span<const int> axes, DType type,
                                    std::span<const DType> types, bool in_order, std::string_view name,
                                    const PieceTotals& totals_of);

/// As `reduce_along`.
Array reduce_in_pieces(const Array& array, std::span<const int> axes, DType type, const Reduction& reduction);

}  // namespace kernlink
