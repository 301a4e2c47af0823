#pragma once

#include "ops/finance/book.hpp"

// A book of plain European options is priced where its terms lie, in one kernel that also checks them.
namespace kernlink::finance {

using Columns = Model<std::variant<double, Array>>;

/// The terms of such a book, or nothing if it is of another kind.
std::optional<Columns> market_of(const Book& book, const Names& contract, const Names& type,
                                 const Terms& terms);
/// The job's outputs, or nothing unless every option is an ordinary one.
std::vector<Array> price_market(const Job& job, const Columns& market, const Shape& shape);

}  // namespace kernlink::finance
