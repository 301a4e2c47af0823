#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/stand_ins.hpp"

namespace kernlink::programs {

using Strings = std::vector<std::string>;

/// What a command line of nvcc's asks for.
struct Job {
  enum class Goal { program, objects, archive, device_link, preprocessed, dependencies, module };
  enum class Language { cuda, cxx, c, none };
  /// A file, or a library or another argument of the linker's, whose order among the files matters.
  struct Input {
    std::string text;
    Language language = Language::none;
  };

  Goal goal = Goal::program;
  std::vector<Input> inputs;
  /// For NVRTC, the input and its headers. The module is then given back, and not written.
  HeaderFiles given_files;
  std::optional<std::string> output;
  std::filesystem::path output_folder;
  std::string host_compiler = "c++";

  /// Macros and folders; how to list a file's headers; and the host compiler's other options.
  Strings preprocessor, dependencies, host;
  std::string standard = "-std=gnu++17";
  /// For device code, in the host compiler's spelling.
  Strings device;
  /// That of a module's file, such as ".ptx".
  std::string ending;
  bool is_relocatable = false;
  /// Whether device code is left as it was written, for a debugger.
  bool is_for_debugger = false;
  bool is_verbose = false;
  bool runs = false;
};

/// Throws ArgumentError, which names the option or the file.
Job job_from(std::span<const std::string> arguments);
/// For NVRTC's options. The first of `files` is the source.
Job job_for_module(std::span<const std::string> options, HeaderFiles files);

}  // namespace kernlink::programs
