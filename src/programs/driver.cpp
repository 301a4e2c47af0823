// Runs the steps of `kernlink cc`.
#include "programs/driver.hpp"

#include <algorithm>
#include <future>
#include <iomanip>
#include <sstream>

#include "backends/cpu/diagnostics.hpp"
#include "backends/cpu/loops/loop_compiler.hpp"
#include "backends/cpu/ptx/statements.hpp"
#include "backends/cpu/workspace.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/shape.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "kernlink/detail/subprocess.hpp"
#include "programs/device_file.hpp"
#include "programs/indirect_calls.hpp"
#include "programs/module_image.hpp"
#include "programs/rewriting.hpp"
#include "programs/toolkit.hpp"
#include "programs/words.hpp"

namespace kernlink::programs {
namespace {

namespace fs = std::filesystem;

Strings joined(std::initializer_list<Strings> parts) {
  Strings all;
  for (const Strings& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// As a literal of C and of the assembler.
std::string in_quotes(const std::string& text) { return (std::ostringstream() << std::quoted(text)).str(); }

std::string note_on_headers(std::string_view log) {
  if (log.find("error: thrust/") == log.npos && log.find("error: 'thrust/") == log.npos) return {};
  return "\nnote: install Thrust's headers, as Debian's libthrust-dev, or set CUDA_HOME to where they are";
}

class Build {
 public:
  explicit Build(Job job) : job_(std::move(job)) {
    write_headers(workspace_.header_folder());
    for (const auto& [name, text] : job_.given_files) {
      const fs::path path = fs::path(name).lexically_normal();
      if (path.empty() || path.is_absolute() || *path.begin() == "..")
        fail<CompileError>("the name of the header `{}` must be relative, and not start with `..`", name);
      create_directories((given_folder() / path).parent_path());
      workspace_.write(("given" / path).string(), text);
    }
  }

  detail::BuiltProgram run() {
    const auto sources =
        std::ranges::count_if(job_.inputs, [](auto& each) { return each.language != Job::Language::none; });
    const bool is_file_each = job_.goal == Job::Goal::objects || job_.goal == Job::Goal::module;
    if (is_file_each && job_.output && sources > 1)
      fail("cc: -o names one file, but each of the {} sources makes one", sources);
    for (const Job::Input& input : job_.inputs) {
      std::error_code ignored;
      if (job_.output && fs::equivalent(input.text, *job_.output, ignored))
        fail("cc: -o would write over the input `{}`", input.text);
    }
    if (job_.goal == Job::Goal::device_link) {
      // A kernel is linked when it is first launched, so this step has nothing to add.
      host({"-c", "-xc", workspace_.write("empty.c", ""), "-o", output("a_dlink.o")});
      return std::move(built_);
    }
    Strings linked;
    for (const Job::Input& input : job_.inputs)
      linked.push_back(input.language == Job::Language::none ? input.text : translate(input, linked.size()));
    if (job_.goal == Job::Goal::archive) {
      std::erase_if(linked, [](const std::string& each) { return each.starts_with('-'); });
      step(joined({{"ar", "rcs", output("a.a")}, linked}));
    }
    if (job_.goal == Job::Goal::program) {
      link(linked, output("a.out"));
      if (job_.runs) built_.program_to_run = fs::absolute(output("a.out"));
    }
    return std::move(built_);
  }

 private:
  std::string output(const fs::path& usual) const {
    return job_.output ? *job_.output : (job_.output_folder / usual).string();
  }
  std::string without_workspace(std::string_view text) const {
    return replaced(replaced(text, given_folder(), ""), workspace_.path(""), "kernlink/");
  }
  std::string given_folder() const { return workspace_.path("given/"); }

  void step(const Strings& command) {
    if (job_.is_verbose) built_.messages += join(command, " ") + '\n';
    const detail::Outcome outcome = detail::run_program(command);
    const std::string log = without_workspace(outcome.output);
    if (!outcome.succeeded)
      throw CompileError(built_.messages + std::string(trimmed(log)) + note_on_headers(log) +
                         cpu::note_on_unsupported(log));
    built_.messages += log;
  }
  void host(const Strings& arguments) { step(joined({{job_.host_compiler}, arguments})); }

  void link(const Strings& inputs, const std::string& path) {
    const fs::path library = own_library_path();
    host(joined({job_.host,
                 inputs,
                 {library, "-Xlinker", "-rpath=" + library.parent_path().string()},
                 {"-lstdc++", "-lm", "-pthread", "-ldl", "-o", path}}));
  }

  void write(const std::string& path, std::string_view bytes) const {
    replace_file(path, Durability::cached,
                 [&](std::FILE* out) { std::fwrite(bytes.data(), 1, bytes.size(), out); });
  }

  void make_module(const Job::Input& input, const std::string& object) {
    link({object, "-shared"}, workspace_.path("module.so"));
    std::string image = module_image(workspace_.read("module.so"));
    if (job_.given_files.empty()) {
      write(output(fs::path(input.text).filename().replace_extension(job_.ending)), image);
    } else {
      built_.output = std::move(image);
    }
  }

  /// What every step that reads the user's source is given, but for the host compiler's own options.
  Strings reading(const Job::Input& input) const {
    const std::string headers = workspace_.header_folder();
    Strings all{"-isystem", headers, "-isystem", headers + "/installed"};
    if (input.language != Job::Language::c) all.push_back(job_.standard);
    if (input.language == Job::Language::cuda) all.insert(all.end(), {"-include", "__kl_program.h"});
    if (job_.is_relocatable) all.emplace_back("-D__CUDACC_RDC__");
    const std::string folder = job_.given_files.empty() ? "" : given_folder();
    if (!folder.empty()) all.insert(all.end(), {"-I", folder});
    return joined({all,
                   job_.preprocessor,
                   {input.language == Job::Language::c ? "-xc" : "-xc++", folder + input.text}});
  }

  Strings listing_headers(const std::string& object) const {
    const auto has = [&](const char* option) { return std::ranges::count(job_.dependencies, option) > 0; };
    if (!has("-MMD")) return {};
    Strings all = job_.dependencies;
    if (!has("-MF")) all.insert(all.end(), {"-MF", fs::path(object).replace_extension(".d")});
    if (!has("-MT")) all.insert(all.end(), {"-MQ", object});
    return all;
  }

  /// Gives the object, where the goal has one.
  std::string translate(const Job::Input& input, std::size_t number) {
    if (job_.goal == Job::Goal::preprocessed || job_.goal == Job::Goal::dependencies) {
      const Strings mode =
          job_.goal == Job::Goal::preprocessed ? Strings{"-E"} : joined({{"-MM"}, job_.dependencies});
      workspace_.write("text", "");
      host(joined({mode,
                   job_.host,
                   {"-D__KL_HOST_PASS", "-o", job_.output.value_or(workspace_.path("text"))},
                   reading(input)}));
      built_.output += workspace_.read("text");
      return {};
    }
    const std::string object = job_.goal == Job::Goal::objects
                                   ? output(fs::path(input.text).filename().replace_extension(".o"))
                                   : workspace_.path(fmt::format("{}.o", number));
    const Strings listing = job_.goal == Job::Goal::objects ? listing_headers(object) : Strings();
    if (input.language == Job::Language::cuda) {
      compile_cuda(input, object, listing);
    } else {
      host(joined({{"-g1", "-c", "-o", object}, job_.host, listing, reading(input)}));
    }
    if (job_.goal == Job::Goal::module) make_module(input, object);
    return object;
  }

  std::string preprocessed(const std::string& compiler, const Job::Input& input, const Strings& options) {
    step(joined({{compiler, "-E", "-o", workspace_.path("preprocessed")}, options, reading(input)}));
    return cpu::with_ptx_translated(without_workspace(workspace_.read("preprocessed")));
  }

  /// Empty where the kernels cannot have loops.
  std::string source_for_clang(const Job::Input& input, const Strings& options,
                               const RewriteOptions& rewriting) {
    const auto preprocess = [&](const cpu::LoopCompiler& loops) {
      return Binary{rewritten(preprocessed(loops.program(), input, options), rewriting).text};
    };
    return cpu::try_loops(input.text, preprocess).value_or(Binary()).image;
  }

  void compile_cuda(const Job::Input& input, const std::string& object, const Strings& listing) {
    // Without this g++ marks each part of a line that comes from a system's macro.
    const Strings plain_lines =
        device_compiler().is_clang() ? Strings() : Strings{"-ftrack-macro-expansion=0"};
    const Strings for_device = joined({job_.host, {"-w", "-U_FORTIFY_SOURCE", "-fno-sized-deallocation"}});
    const std::string host_text =
        preprocessed(job_.host_compiler, input, joined({job_.host, listing, {"-D__KL_HOST_PASS"}}));
    const std::string device_text =
        preprocessed(device_compiler().program(), input, joined({for_device, plain_lines}));
    RewriteOptions rewriting{Pass::host,
                             digest(host_text),
                             job_.is_relocatable,
                             job_.is_for_debugger,
                             may_call_indirectly(Words(device_text)),
                             job_.goal == Job::Goal::module};
    const Rewritten for_host = rewritten(host_text, rewriting);

    rewriting.pass = Pass::device;
    Rewritten device = rewritten(device_text, rewriting);
    DeviceFile file{.name = input.text,
                    .options = joined({{job_.standard}, job_.device}),
                    .may_need_lockstep = device.may_need_lockstep,
                    .is_for_debugger = job_.is_for_debugger,
                    .is_relocatable = job_.is_relocatable && device.has_device_code};
    std::future<void> verified;
    if (device.has_device_code) {
      file.source = std::move(device.text);
      file.users_files = job_.given_files;
      for (const std::string& name : device.users_files) {
        if (std::error_code ignored;
            fs::is_regular_file(name, ignored) && !has_header(job_.given_files, name))
          file.users_files.emplace_back(name, read_file(name, max_bytes));
      }
      file.may_stride =
          std::ranges::any_of(file.users_files, cpu::may_stride, &HeaderFiles::value_type::second);
      verified = std::async(std::launch::async, [file] { file.verify(); });
      if (!job_.is_for_debugger && !rewriting.may_call_indirectly)
        file.source_for_clang = source_for_clang(input, for_device, rewriting);
    }

    std::string data = fmt::format(".pushsection .rodata\n.Lkl_data: .incbin {}\n.popsection",
                                   in_quotes(workspace_.write("device.bin", file.packed())));
    if (file.is_relocatable) {
      // Each device function has a twin in the host's code. Naming it takes its object out of an archive.
      verified.get();
      for (const std::string& symbol : file.undefined_symbols()) data += "\n.globl " + symbol;
    }
    const std::string source =
        fmt::format("{}\n__asm__({});\n", for_host.text, replaced(in_quotes(data), "\n", "\\n"));
    // The lines are for a checked run's reports. The user's macros have been expanded, and must not be again.
    Strings options = joined({{"-g1", job_.standard}, job_.host, cpu::Workspace::prelude_macros(0)});
    std::erase_if(options, [](const std::string& each) {
      return each.starts_with("-D") && !each.starts_with("-D__KL");
    });
    // Each copy of a module has its own variables.
    if (rewriting.is_module) options.insert(options.end(), {"-fPIC", "-fvisibility=hidden"});
    host(joined({options,
                 {"-D__KL_HOSTED", "-D__KL_HOST_PASS", "-Ulinux", "-Uunix", "-frtti", "-fno-lto",
                  "-Wno-unknown-pragmas", "-Wno-psabi", "-Wno-register", "-c",
                  workspace_.write("host.cpp", source), "-o", workspace_.path("host.o")}}));
    if (verified.valid()) verified.get();
    write(object, workspace_.read("host.o"));
  }

  const Job job_;
  const cpu::Workspace workspace_{false};
  detail::BuiltProgram built_;
};

}  // namespace

detail::BuiltProgram built(Job job) { return Build(std::move(job)).run(); }

}  // namespace kernlink::programs

namespace kernlink::detail {

BuiltProgram build_program(std::span<const std::string> arguments) {
  return programs::built(programs::job_from(arguments));
}

void write_toolkit(const std::filesystem::path& folder, const std::filesystem::path& command) {
  programs::write_toolkit(folder, command);
}

}  // namespace kernlink::detail
