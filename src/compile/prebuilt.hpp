#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// PTX and CUBIN files, which hold their kernels' names and the sizes of their parameters, but no types.
namespace kernlink {

struct PrebuiltKernel {
  std::string symbol;
  std::vector<std::int64_t> sizes;

  /// With any namespaces and template arguments.
  std::string name() const;
  /// The types that a mangled symbol has, or else nothing.
  std::string types() const;
};

bool is_prebuilt(std::string_view contents);
/// Throws ArgumentError, naming `file`, if it is damaged or is other code.
std::vector<PrebuiltKernel> kernels_in(std::string_view contents, std::string_view file);

}  // namespace kernlink
