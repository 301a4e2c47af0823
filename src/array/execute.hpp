#pragma once

#include "lower/plan.hpp"

// Runs expressions. A store whose arrays do not fit on the device together is run a piece at a time.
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

/// Null if `context` can read all of `graph`. An array with no home may have followed a kernel elsewhere
/// since the expression was built; nothing has written it, so it is uploaded from its host side here too.
NodePtr brought_home(Context& context, const NodePtr& value, const Graph& graph);

using LaunchArguments = SmallVector<LaunchArgument, 16>;
/// Adds `layout`, and the buffers and constants of `plan`, which then counts as launched.
void add_arguments(LaunchArguments& arguments, const Plan& plan, const Plan::Layout& layout,
                   const Gate& gate);

}  // namespace kernlink
