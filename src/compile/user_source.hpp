#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compile/outline.hpp"
#include "compile/program_cache.hpp"

namespace kernlink {

/// A user's source and options, checked, and the programs that they make for each device.
class UserSource {
 public:
  /// `file` is where the text came from, if anywhere. Throws ArgumentError.
  UserSource(std::string text, const std::optional<std::filesystem::path>& file, KernelOptions options);

  const std::string& name() const { return options_.name; }
  const Dimensions& block() const { return options_.block; }
  bool runs_on(const DeviceInfo& device) const { return outline_.languages.contains(device.language); }
  /// "CUDA C++" or "OpenCL C".
  std::string_view language_name() const;

  ProgramSource kernel_for(const DeviceInfo& device) const;
  ProgramSource variable_for(const DeviceInfo& device, const std::string& variable) const;
  /// Fills in the names that the compiler left out, and which parameters are textures and surfaces.
  void name_parameters(std::vector<Parameter>& parameters) const;

 private:
  void choose_language(const std::optional<std::filesystem::path>& file);
  void choose_kernel(const std::vector<Token>& tokens);

  std::string text_;
  std::string file_name_;
  KernelOptions options_;
  /// Absolute, in the order of the search.
  std::vector<std::filesystem::path> folders_;
  Outline outline_;
};

std::string_view language_name(Language language);

}  // namespace kernlink
