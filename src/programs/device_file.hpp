#pragma once

#include <span>

#include "backends/cpu/compiler.hpp"
#include "programs/command_line.hpp"

namespace kernlink::programs {

/// The device code of one `.cu` file, as its object carries it. A kernel is compiled for the processor at
/// hand, and for a checked launch if need be, when it is first launched. The disk cache keeps the results.
struct DeviceFile {
  std::string name;
  /// Rewritten.
  std::string source;
  /// The same as Clang preprocesses it, if that was installed.
  std::string source_for_clang;
  Strings options;
  bool may_need_lockstep = false;
  bool is_for_debugger = false;
  bool is_relocatable = false;
  bool may_stride = false;
  /// The name and the text of each of the user's files, for a checked launch's report.
  HeaderFiles users_files;

  std::string packed() const;
  /// Throws DeviceError for one that another version has packed.
  static DeviceFile unpacked(const char* data);

  /// Compiles all of it. Throws CompileError, also for a use of the host's variables or of what is not
  /// defined.
  void verify() const;
  /// The mangled name of each kernel's `Entry`. Throws CompileError.
  Strings kernel_symbols() const;
  /// The mangled names of what its device code uses and does not define. Throws CompileError.
  Strings undefined_symbols() const;
  /// The kernel whose `Entry` has this mangled name. It may call the functions of `others`. Throws
  /// CompileError.
  Binary kernel(const std::string& symbol, bool checked, std::span<const DeviceFile* const> others) const;
};

/// The mangled name of a kernel's `Entry`, for the name of the type that stands for it in the host's code.
std::string kernel_symbol(std::string_view tag);
/// "scan<float>", for the mangled name of that kernel's `Entry`.
std::string kernel_name(const std::string& symbol);

/// The compiler of the `cpu` device.
const cpu::Compiler& device_compiler();

}  // namespace kernlink::programs
