#pragma once

#include <string>
#include <string_view>

// What a run under KERNLINK_CHECK prints. As it exits it lists its leaks, and after a fault its status is 1.
namespace kernlink::runtime {

bool is_checked_run();

/// Counts a fault, and prints it unless one with the same `identity` has been printed.
void report_fault(const std::string& identity, const std::string& message);
/// The same for a call of the runtime, which returns to `caller`. It does nothing unless the run is checked.
void report_call(std::string_view call, const void* caller, std::string_view problem);

}  // namespace kernlink::runtime
