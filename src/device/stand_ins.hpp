#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Headers that a source may name, but that only a compiler of host code could read.
namespace kernlink {

/// Each one's name and text.
using HeaderFiles = std::vector<std::pair<std::string, std::string>>;

struct StandIn {
  /// Spaces separate them.
  std::string_view names;
  /// The embedded file with what device code can use of them. With none, that is built in.
  std::string_view file = {};
};

/// Those of the C library and of CUDA's runtime, and then a compiler's `own`.
HeaderFiles stand_in_headers(std::span<const StandIn> own);

/// Only those of `tables`.
HeaderFiles headers_of(std::initializer_list<std::span<const StandIn>> tables);
bool has_header(const HeaderFiles& files, std::string_view name);

/// What the cpu device cannot run, if `text` names a built-in function of it. Otherwise nothing.
std::string_view feature_that_cpu_lacks(std::string_view text);

}  // namespace kernlink
