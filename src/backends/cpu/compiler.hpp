#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/backend.hpp"
#include "kernlink/error.hpp"

namespace kernlink::cpu {

class Workspace;

/// A kernel uses something that its source only declares.
class UndefinedSymbol : public CompileError {
 public:
  using CompileError::CompileError;
};

/// The system's C++ compiler, as a compiler of CUDA C++ into shared objects.
class Compiler {
 public:
  /// How the lanes of a warp run between barriers: each by itself, or as `lockstep.hpp` describes.
  enum class Lanes { independent, in_lockstep };

  /// Throws DeviceError, with what to install, if `program` does not run.
  explicit Compiler(std::string program);

  const std::string& program() const { return program_; }
  const std::string& version() const { return version_; }
  bool is_clang() const { return clang_; }
  /// All that its output depends on besides the request and the processor.
  std::string identity() const;
  /// The width of the routines of libmvec that built-ins call.
  int math_bytes() const;
  Binary compile(const CompileRequest& request) const;
  /// A kernel as `build` makes it, in lockstep only if it needs that.
  static Binary with_fit_lanes(bool may_need_lockstep, const std::function<Binary(Lanes)>& build);

  /// An object with all the kernels of a whole program's file. The request's source is preprocessed but for
  /// including the prelude, and its options are the compiler's own.
  Binary compile_file(const CompileRequest& request, Lanes lanes) const;
  /// A shared object of the `Entry` that is called `symbol` in the first of such objects, and of what that
  /// needs from all of them. `symbol` may be a pattern, with `*`.
  Binary link_kernel(const std::vector<std::string>& objects, const std::string& symbol, bool checked,
                     Lanes lanes) const;

  // These two are for Clang; see loops/loop_compiler.hpp.
  std::string bitcode_for(const CompileRequest& request) const;
  /// Gives an object.
  std::string compile_bitcode(std::string_view bitcode) const;

 private:
  std::vector<std::string> flags(CompileRequest::Subject subject) const;
  std::vector<std::string> access_hook_flags() const;
  std::vector<std::string> checking_flags() const;
  std::vector<std::string> lockstep_flags() const;
  std::string translation_unit(const CompileRequest& request, const std::string& directives,
                               Lanes lanes) const;
  /// Leaves `kernel.o` in the workspace, and returns the warnings.
  std::string compile_object(const CompileRequest& request, const Workspace& workspace, Lanes lanes) const;
  /// Returns the shared object made of `kernel.o`, `assembly` and `more` of the linker's arguments.
  std::string link(const std::string& assembly, const Workspace& workspace, Lanes lanes,
                   const std::vector<std::string>& more = {}) const;
  Binary build(const CompileRequest& request, Lanes lanes) const;
  /// The command that compiles the request's source, but for what kind of file it is to make.
  std::vector<std::string> command_for(const CompileRequest& request, const Workspace& workspace, Lanes lanes,
                                       const std::vector<std::string>& more) const;

  std::string program_;
  std::string version_;
  bool clang_ = false, clang_14_ = false;
};

}  // namespace kernlink::cpu
