#pragma once

#include "array/node.hpp"
#include "array/pieces.hpp"

// Expressions that are computed a piece at a time.
namespace kernlink {

std::vector<Array> buffers_of(const Graph& graph);
/// The part of `graph`'s value that lies under `box`, pending on what it takes from `pieces`.
Array piece_of(const Graph& graph, const Box& box, Pieces& pieces, Context& context);

/// As `store`.
bool store_in_pieces(Context& context, const View& out, Access access, const Term& value);

}  // namespace kernlink
