#include "programs/command_line.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/options.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace kernlink::programs {
namespace {

namespace fs = std::filesystem;

// Beside `cpu::gpu_option`'s, these tune for a GPU or choose among parts of NVIDIA's toolkit.
constexpr std::string_view idle_switches =
    "m64 link lto res-usage resource-usage keep save-temps src-in-ptx source-in-ptx no-compress nodlink "
    "no-device-link Wno-deprecated-declarations allow-unsupported-compiler display-error-number err-no "
    "forward-unknown-to-host-linker Wreorder Wext-lambda-captures-this use-fast-math";
constexpr std::string_view idle_settings =
    "cudart cudadevrt t threads m machine Xnvlink nvlink-options Xfatbin keep-dir Werror "
    "compress-mode static-global-template-stub device-entity-has-hidden-visibility";
/// What the runtime has of these is in Kernlink's library, and the linker names any call that it lacks.
constexpr std::string_view nvidias_libraries =
    "cuda cublas cufft curand cusparse cusolver culibos npp nvrtc nvToolsExt nvjpeg nvJitLink";

/// The values that commas, and for the host's tools also spaces, keep apart.
Strings items_of(std::string list, bool at_spaces = false) {
  std::erase(list, '"');
  if (at_spaces) std::ranges::replace(list, ' ', ',');
  Strings items;
  for (const std::string_view item : split(list, ',')) {
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

/// Spaces separate them, except between double quotes or after a backslash.
Strings words_in(std::string_view text) {
  Strings words(1);
  for (bool is_quoted = false; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && trimmed(text.substr(0, 1)).empty()) {
      words.emplace_back();
    } else {
      if (text[0] == '\\' && text.size() > 1) text.remove_prefix(1);
      words.back() += text[0];
    }
  }
  std::erase(words, "");
  return words;
}

class Reader {
 public:
  explicit Reader(std::span<const std::string> arguments) : arguments_(arguments.begin(), arguments.end()) {}

  Job read(HeaderFiles given_files) {
    for (; at_ < arguments_.size(); ++at_) {
      const std::string text = arguments_[at_];
      if (text.empty()) continue;
      if (!text.starts_with('-')) {
        job_.inputs.push_back({text, Job::Language::cuda});
        continue;
      }
      const std::size_t start = text.starts_with("--") ? 2 : 1,
                        equals = std::min(text.find('='), text.size());
      name_ = text.substr(start, equals - start);
      given_ = equals < text.size() ? std::optional(text.substr(equals + 1)) : std::nullopt;
      if (take()) continue;
      if (is("optix-ir ltoir"))
        fail("cc: `{}` asks for a GPU's code, which this does not make; `kernlink compile --arch` does",
             text);
      // These may have their values joined to them.
      name_ = text.substr(1, 1), given_ = text.substr(std::min<std::size_t>(text.size(), 2));
      if (among(name_, "D U I L l O o") && take()) continue;
      if (!forwards_unknown_)
        fail("cc: the option `{}` is not supported; give an option of the host's compiler after -Xcompiler",
             text);
      job_.host.push_back(text);
    }
    for (Job::Input& input : job_.inputs) {
      if (input.language != Job::Language::none) input.language = language_of(input.text);
    }
    job_.is_for_debugger = job_.is_for_debugger || (has_symbols_ && !is_optimised_);
    if (job_.is_for_debugger || has_symbols_) job_.device.emplace_back("-g");
    if (!given_files.empty()) {
      if (!job_.inputs.empty() || job_.output || job_.runs) fail("NVRTC takes no files among its options");
      job_.goal = Job::Goal::module;
      job_.inputs = {{given_files[0].first, Job::Language::cuda}};
      job_.given_files = std::move(given_files);
    }
    // A module is linked with no other.
    job_.is_relocatable = job_.is_relocatable && job_.goal != Job::Goal::module;
    if (job_.inputs.empty()) fail("cc: no input file was given");
    return std::move(job_);
  }

 private:
  bool is(std::string_view names) const { return among(name_, names); }
  std::string value() {
    if (given_) return *given_;
    if (++at_ == arguments_.size()) fail("cc: the option `{}` needs a value", arguments_[at_ - 1]);
    return arguments_[at_];
  }
  bool take() {
    return take_goal() || take_for_preprocessor() || take_for_compiler() || take_for_linker() || skip();
  }

  /// The words of a file come next.
  void insert_options_of(const std::string& path) {
    if (++options_files_ > 100) fail("cc: there are over 100 files of options; does `{}` name itself?", path);
    const Strings words = words_in(read_file(path, 1 << 24));
    arguments_.insert(arguments_.begin() + static_cast<std::ptrdiff_t>(at_) + 1, words.begin(), words.end());
  }

  bool take_goal() {
    if (is("c compile dc device-c dw device-w")) {
      job_.goal = Job::Goal::objects;
      job_.is_relocatable = job_.is_relocatable || is("dc device-c");
    } else if (is("rdc relocatable-device-code")) {
      job_.is_relocatable = value() == "true";
    } else if (is("dlink device-link")) {
      job_.goal = Job::Goal::device_link;
    } else if (is("ptx cubin fatbin")) {
      job_.goal = Job::Goal::module;
      job_.ending = "." + name_;
    } else if (is("lib")) {
      job_.goal = Job::Goal::archive;
    } else if (is("E preprocess")) {
      job_.goal = Job::Goal::preprocessed;
    } else if (is("o output-file")) {
      job_.output = value();
    } else if (is("odir output-directory")) {
      job_.output_folder = value();
    } else if (is("x")) {
      language_ = value();
      if (!among(*language_, "cu c++ c")) fail("cc: -x takes cu, c++ or c, not `{}`", *language_);
    } else if (is("optf options-file")) {
      insert_options_of(value());
    } else if (is("run")) {
      job_.runs = true;
    } else if (is("v verbose")) {
      job_.is_verbose = true;
    } else {
      return false;
    }
    return true;
  }

  bool take_for_preprocessor() {
    Strings& options = job_.preprocessor;
    if (is("D define-macro")) {
      options.push_back("-D" + value());
    } else if (is("U undefine-macro")) {
      options.push_back("-U" + value());
    } else if (is("I include-path isystem system-include")) {
      for (const std::string& folder : items_of(value())) {
        // Ours take the place of a toolkit's headers, which may lie among others.
        std::error_code ignored;
        const char* usual = is("I include-path") ? "-I" : "-isystem";
        options.insert(
            options.end(),
            {exists(fs::path(folder) / "cuda_runtime_api.h", ignored) ? "-idirafter" : usual, folder});
      }
    } else if (is("default-stream")) {
      if (value() == "per-thread") options.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
    } else if (is("include pre-include")) {
      options.insert(options.end(), {"-include", value()});
    } else if (is("M MM generate-dependencies generate-nonsystem-dependencies")) {
      job_.goal = Job::Goal::dependencies;
    } else if (is("MD MMD generate-dependencies-with-compile generate-nonsystem-dependencies-with-compile")) {
      // The system's headers would include ours, which are gone after the compile.
      job_.dependencies.emplace_back("-MMD");
    } else if (is("MF dependency-output MT dependency-target-name")) {
      job_.dependencies.insert(job_.dependencies.end(),
                               {is("MF dependency-output") ? "-MF" : "-MT", value()});
    } else if (is("MP generate-dependency-targets")) {
      job_.dependencies.emplace_back("-MP");
    } else {
      return false;
    }
    return true;
  }

  bool take_for_compiler() {
    if (is("O optimize O0 O1 O2 O3")) {
      const std::string level = is("O optimize") ? (given_ || name_ != "O" ? value() : "1") : name_.substr(1);
      job_.host.push_back("-O" + level);
      is_optimised_ = level != "0";
    } else if (is("g debug")) {
      job_.host.emplace_back("-g");
      has_symbols_ = true;
    } else if (is("G device-debug")) {
      job_.is_for_debugger = true;
    } else if (is("std")) {
      // The prelude needs C++17, which takes nearly all older code.
      if (const std::string standard = value(); standard.find("++2") != std::string::npos)
        job_.standard = "-std=gnu" + standard.substr(standard.find("++"));
    } else if (is("fmad")) {
      if (value() == "false") job_.device.emplace_back("-ffp-contract=off");
    } else if (is("Xcompiler compiler-options")) {
      std::ranges::move(items_of(value(), true), std::back_inserter(job_.host));
    } else if (is("w disable-warnings pg profile")) {
      job_.host.emplace_back(is("pg profile") ? "-pg" : "-w");
    } else if (is("ccbin compiler-bindir")) {
      const fs::path path = value();
      std::error_code ignored;
      job_.host_compiler = is_directory(path, ignored) ? path / "g++" : path;
    } else if (is("forward-unknown-to-host-compiler forward-unknown-opts")) {
      forwards_unknown_ = true;
    } else {
      return false;
    }
    return true;
  }

  bool take_for_linker() {
    if (is("l library")) {
      for (const std::string& library : items_of(value())) {
        const auto starts = [&](std::string_view start) { return library.starts_with(start); };
        if (std::ranges::none_of(split(nvidias_libraries, ' '), starts))
          job_.inputs.push_back({"-l" + library});
      }
    } else if (is("L library-path")) {
      for (const std::string& folder : items_of(value())) job_.inputs.push_back({"-L" + folder});
    } else if (is("Xlinker linker-options")) {
      for (const std::string& option : items_of(value(), true)) job_.inputs.push_back({"-Wl," + option});
    } else if (is("shared")) {
      job_.inputs.push_back({"-shared"});
      job_.inputs.push_back({"-Wl,-z,nodelete"});
    } else {
      return false;
    }
    return true;
  }

  bool skip() {
    // The host's -Werror has no value, and nvcc's has.
    if (forwards_unknown_ && is("Werror")) return false;
    const bool has_value = is(idle_settings) || cpu::gpu_option(name_) == cpu::GpuOption::with_value;
    if (has_value) value();
    return has_value || is(idle_switches) || cpu::gpu_option(name_) == cpu::GpuOption::alone;
  }

  Job::Language language_of(const fs::path& file) const {
    if (std::error_code ignored; !exists(file, ignored))
      fail<FileError>("cc: there is no file `{}`", file.string());
    const std::string extension = file.extension().string();
    if (among(extension, ".o .a .so .obj .lib") || file.string().find(".so.") != std::string::npos)
      return Job::Language::none;
    if (extension == ".cu" || language_ == "cu") return Job::Language::cuda;
    if (language_) return language_ == "c" ? Job::Language::c : Job::Language::cxx;
    if (among(extension, ".cpp .cc .cxx .C .c++")) return Job::Language::cxx;
    if (extension == ".c") return Job::Language::c;
    fail("cc: the ending of `{}` does not say what it is; give -x cu, -x c++ or -x c", file.string());
  }

  Strings arguments_;
  std::size_t at_ = 0;
  int options_files_ = 0;
  /// The option at hand, less its dashes, and the value that is joined to it.
  std::string name_;
  std::optional<std::string> given_;

  Job job_;
  std::optional<std::string> language_;
  bool forwards_unknown_ = false, has_symbols_ = false, is_optimised_ = false;
};

}  // namespace

Job job_from(std::span<const std::string> arguments) { return Reader(arguments).read({}); }

Job job_for_module(std::span<const std::string> options, HeaderFiles files) {
  return Reader(options).read(std::move(files));
}

}  // namespace kernlink::programs
