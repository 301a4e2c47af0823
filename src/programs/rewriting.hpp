#pragma once

#include <set>
#include <string>
#include <string_view>

// Turns a preprocessed `.cu` file into plain C++, once for its host code and once for its device code. Every
// line keeps its number.
//
//   k<<<g, b>>>(x)              (push(g, b), k(x))
//   __global__ void k(int x)    a function that launches the kernel. For the device, the body goes into a
//   local
//                               class, and a static `Entry` leads to it. The host finds that by its mangled
//                               name, so templates, overloads and lambdas need no names of their own.
//   __device__ int v;           the host defines and registers it, and the device imports it.
namespace kernlink::programs {

enum class Pass { host, device };

/// The symbols under which device code imports a file's `__kl::File` and its variables start with this.
inline constexpr std::string_view import_prefix = "__kl_import_";

struct RewriteOptions {
  Pass pass;
  /// Tells the file from a program's others. It has only the characters of a name.
  std::string id;
  /// Whether other files may use its variables.
  bool is_relocatable;
  bool is_for_debugger;
  /// See `indirect_calls.hpp`.
  bool may_call_indirectly;
  /// Whether the driver API is to find its kernels by their names.
  bool is_module;
};

struct Rewritten {
  std::string text;
  std::set<std::string> users_files;
  bool has_device_code = false;
  /// Whether the user's code may count on a warp's lanes keeping in step.
  bool may_need_lockstep = false;
};

/// Throws CompileError, with the file and line.
Rewritten rewritten(std::string_view preprocessed, const RewriteOptions& options);

}  // namespace kernlink::programs
