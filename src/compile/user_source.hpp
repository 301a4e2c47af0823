#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compile/device_code.hpp"
#include "compile/outline.hpp"
#include "compile/prebuilt.hpp"

namespace kernlink {

/// What a source is compiled for.
struct Target {
  const DeviceInfo& device;
  HasHeader has_header;
};

/// A user's source and options, checked, and the programs that they make for each device.
class UserSource {
 public:
  /// `file` is where the text came from, if anywhere. Throws ArgumentError.
  UserSource(std::string text, const std::optional<std::filesystem::path>& file, KernelOptions options);
  static std::vector<std::string> names_in(std::string text, const std::filesystem::path& file,
                                           KernelOptions options);
  /// With these macros in place of its own of the same names.
  UserSource with(const Defines& defines) const;

  const std::string& name() const { return options_.name; }
  const Dimensions& block() const { return options_.block; }
  bool is_prebuilt() const { return !image_.empty(); }
  bool runs_on(const DeviceInfo& device) const {
    return outline_.languages.contains(device.language) && (device.gpu || !is_prebuilt());
  }
  /// "CUDA C++", "OpenCL C", "PTX" or "a CUBIN".
  std::string_view language_name() const;

  ProgramSource kernel_for(const Target& target) const;
  ProgramSource variable_for(const Target& target, const std::string& variable) const;
  /// Fills in the names that the compiler left out, and which parameters are textures and surfaces. Throws
  /// ArgumentError for a signature that does not fit its PTX or CUBIN.
  void complete(std::vector<Parameter>& parameters) const;

 private:
  /// The kernel that is declared for PTX or a CUBIN, so that the compiler reads its signature.
  static constexpr std::string_view signature_entry = "__kl_signature_of";

  struct Unchosen {};
  UserSource(std::string text, const std::optional<std::filesystem::path>& file, KernelOptions options,
             Unchosen);
  /// Names go into generated source, so each may hold only what a name can.
  static void require_name(std::string_view name, std::string_view what);
  static bool includes_a_file(const std::string& option);
  void read_outline();
  /// The kernels of the outline that are not under a false `#if`.
  std::vector<KernelDeclaration> live_kernels() const;
  void choose_language(const std::optional<std::filesystem::path>& file);
  void choose_kernel();
  void choose_prebuilt_kernel();
  /// The kernels of a name that are no templates, each with its parameters' types.
  std::set<std::string> overloads_of(std::string_view name) const;
  ProgramSource program_for(const Target& target, const std::string& entry) const;

  /// For PTX or a CUBIN, which is `image_`, this declares the kernel.
  std::string text_;
  std::string image_;
  PrebuiltKernel prebuilt_;
  std::string file_name_;
  KernelOptions options_;
  /// Absolute, in the order of the search.
  std::vector<std::filesystem::path> folders_;
  Outline outline_;
};

std::string_view language_name(Language language);

}  // namespace kernlink
