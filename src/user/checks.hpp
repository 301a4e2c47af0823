#pragma once

#include "user/call.hpp"

// Checked launches. Each throws CheckError, and has then changed no argument.
namespace kernlink {

/// Runs `checked`, the call's kernel compiled so, or where that is null the kernel itself between guard
/// zones.
void launch_checked(Call call, const Program* checked, std::vector<AccessPattern>* accesses = nullptr);

/// A guard zone was changed at `offset` from the start of an argument of so many `bytes`.
[[noreturn]] void fail_guard(const Program& program, std::size_t argument, std::int64_t bytes,
                             std::int64_t offset);
/// `message` says which limit of the device the launch is beyond.
[[noreturn]] void fail_limit(const std::string& kernel, const std::string& message);

}  // namespace kernlink
