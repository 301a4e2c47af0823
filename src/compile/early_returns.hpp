#pragma once

#include <string>
#include <string_view>

namespace kernlink {

/// In OpenCL C all of a group's work-items must reach a barrier, or none. GPUs let `if (i >= n) return;`
/// stand before one all the same, but PoCL then runs the rest of the kernel for the items that returned, past
/// the ends of their arrays.
///
/// This makes the items vote on each such statement in the outermost block of `kernel`. If they disagree,
/// they all return, and store its line through a last parameter that it adds, `early_return_parameter`. It
/// gives `source` as it is where there is no such statement, and keeps the lines where they are.
std::string with_checked_returns(std::string_view source, std::string_view kernel);

}  // namespace kernlink
