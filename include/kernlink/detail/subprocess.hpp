#pragma once

#include <string>
#include <vector>

// For the library and the command line. It may change in any release.
#pragma GCC visibility push(default)
namespace kernlink::detail {

struct Outcome {
  bool succeeded;
  /// Both stdout and stderr.
  std::string output;
};

/// Runs a program from PATH to its end, in the C locale and with no shell. Throws DeviceError if it cannot be
/// started or is killed, as it is once it has used `most_seconds` of a processor's time, unless that is 0.
Outcome run_program(const std::vector<std::string>& arguments, unsigned most_seconds = 0);

}  // namespace kernlink::detail
#pragma GCC visibility pop
