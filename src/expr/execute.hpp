#pragma once

#include "expr/node.hpp"

// Runs expressions. One whose buffers do not fit on the device together is run a part at a time.
// A term that has stopped holding launches nothing: the result is false or none, and the caller takes it
// afresh.
namespace kernlink {

/// Computes `value`, broadcast, into `out`. It has `out`'s component type, and neither is empty.
bool store(Context& context, const View& out, Access access, const Term& value);

/// A buffer of `value`'s computed elements.
NodePtr stored(Context& context, const NodePtr& value);

/// Combines all of `value`, which is not empty, into an array of shape () and of its type. `identity` is a
/// constant.
std::optional<Array> reduce(Context& context, const Term& value, const Operator& combine,
                            const Node& identity);

}  // namespace kernlink
