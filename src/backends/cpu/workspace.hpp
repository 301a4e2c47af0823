#pragma once

#include <string>
#include <string_view>

#include "base/temporary_folder.hpp"
#include "device/stand_ins.hpp"

namespace kernlink::cpu {

/// A temporary folder for one compilation, which holds the prelude and the headers that a source may include.
/// Failures are DeviceError.
class Workspace {
 public:
  /// The headers are for users' source alone.
  explicit Workspace(bool with_headers);

  std::string path(std::string_view name) const { return folder_.path() / name; }
  std::string prelude() const { return path("language/prelude.cuh"); }
  std::string basic_block_hook() const { return path("language/basic_block_hook.cuh"); }
  std::string header_folder() const { return path("include"); }

  /// Returns its path.
  std::string write(std::string_view name, std::string_view contents) const;
  std::string read(std::string_view name) const;

  /// The headers that only this device has.
  static std::span<const StandIn> own_headers();
  /// The options that define what the prelude needs.
  static std::vector<std::string> prelude_macros(int vector_math_level);
  static bool has_header(std::string_view name);
  /// Changes whenever the prelude or a header does.
  static std::string headers_digest();

 private:
  TemporaryFolder folder_;
};

}  // namespace kernlink::cpu
