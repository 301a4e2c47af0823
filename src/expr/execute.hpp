#pragma once

#include "expr/node.hpp"

// Runs expressions. One whose buffers do not fit on the device together is run a part at a time.
namespace kernlink {

/// Computes `value`, broadcast, into `out`. It has `out`'s component type, and neither is empty.
void store(Context& context, const View& out, Access access, const NodePtr& value);

/// A buffer of `value`'s computed elements.
NodePtr stored(Context& context, const NodePtr& value);

/// Combines all of `value`, which is not empty, into an array of shape () and of its type. `identity` is a
/// constant.
Array reduce(Context& context, const NodePtr& value, const Operator& combine, const Node& identity);

}  // namespace kernlink
