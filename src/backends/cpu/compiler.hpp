#pragma once

#include <string>
#include <vector>

#include "device/backend.hpp"

namespace kernlink::cpu {

class Workspace;

/// The system's C++ compiler, as a compiler of CUDA C++ into shared objects.
class Compiler {
 public:
  /// Throws DeviceError, with what to install, if `program` does not run.
  explicit Compiler(std::string program);

  const std::string& program() const { return program_; }
  const std::string& version() const { return version_; }
  /// All that its output depends on besides the request and the processor.
  std::string identity() const;
  /// The width of the routines of libmvec that built-ins call.
  int math_bytes() const;
  Binary compile(const CompileRequest& request) const;

 private:
  /// How the lanes of a warp run between barriers: each by itself, or as `lockstep.hpp` describes.
  enum class Lanes { independent, in_lockstep };

  std::vector<std::string> flags(CompileRequest::Subject subject) const;
  std::vector<std::string> access_hook_flags() const;
  std::vector<std::string> checking_flags() const;
  std::vector<std::string> lockstep_flags() const;
  std::string translation_unit(const CompileRequest& request, const std::string& directives,
                               Lanes lanes) const;
  /// Leaves `kernel.o` in the workspace, and returns the warnings.
  std::string compile_object(const CompileRequest& request, const Workspace& workspace, Lanes lanes) const;
  /// Returns the shared object made of `kernel.o` and `assembly`.
  std::string link(const std::string& assembly, const Workspace& workspace, Lanes lanes) const;
  Binary build(const CompileRequest& request, Lanes lanes) const;

  std::string program_;
  std::string version_;
  bool clang_ = false;
};

}  // namespace kernlink::cpu
