#include "backends/cpu/compiler.hpp"

#include <algorithm>
#include <filesystem>

#include "backends/cpu/assembly.hpp"
#include "backends/cpu/block_order.hpp"
#include "backends/cpu/diagnostics.hpp"
#include "backends/cpu/loops/loop_compiler.hpp"
#include "backends/cpu/needs.hpp"
#include "backends/cpu/options.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/ptx/statements.hpp"
#include "backends/cpu/ranges.hpp"
#include "backends/cpu/workspace.hpp"
#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "device/elf.hpp"
#include "device/signature_probe.hpp"
#include "kernlink/detail/subprocess.hpp"

namespace kernlink::cpu {
namespace {

using Subject = CompileRequest::Subject;
using Arguments = std::vector<std::string>;

/// Raise it with any change to the generated code or assembly, which the disk cache cannot otherwise see.
constexpr int generator_version = 8;
constexpr std::string_view entry_symbol = "__kl_entry";
constexpr std::string_view variable_section = "__kl_variable";

void append(Arguments& to, const Arguments& more) { to.insert(to.end(), more.begin(), more.end()); }

Arguments link_flags() {
  // Reading the C++ library, which kernels do not use, would double the time that linking takes.
  Arguments flags{"-shared", "-nodefaultlibs", "-Wl,--gc-sections,--no-undefined,--as-needed,-z,noexecstack"};
  if (vector_math_level() > 0) flags.push_back(vector_math_library());
  append(flags, {"-lm", "-lc", "-lgcc"});
  return flags;
}

/// Whether a step of the compiler worked. Its status alone can be lost.
bool produced(const detail::Outcome& outcome, const std::string& file) {
  std::error_code ignored;
  return outcome.succeeded && std::filesystem::exists(file, ignored);
}

/// Each line of `usage` has a function and its frame's size. The limit is a GPU's, and a fiber has little
/// more.
void require_room_for_locals(std::string_view usage) {
  for (const std::string_view line : split(usage, '\n')) {
    const std::vector<std::string_view> fields = split(line, '\t');
    const std::int64_t bytes = fields.size() == 3 ? std::stoll(std::string(fields[1])) : 0;
    if (bytes > 512 << 10)
      fail<CompileError>("a thread has {} of local variables, but a GPU allows 512 KiB", bytes_text(bytes));
  }
}

std::vector<Parameter> read_parameters(const ElfFile& object) {
  const auto found = std::ranges::find_if(object.symbols(), [](const Symbol& symbol) {
    return symbol.name.starts_with("_ZN8__kl_cpu11__described");
  });
  if (found == object.symbols().end())
    fail<CompileError>("the compiler did not report the kernel's parameters");
  return parse_signature(std::string(found->name));
}

std::string support_for(std::span<const Symbol> symbols, bool checked) {
  return dynamic_shared_memory(symbols, checked ? 65536 : 1024) + range_handlers(symbols);
}

bool mentions(const CompileRequest& request, std::string_view word) {
  const auto has_word = [&](std::string_view text) { return text.find(word) != text.npos; };
  return has_word(request.source) || std::ranges::any_of(request.options, has_word) ||
         std::ranges::any_of(request.headers, has_word, &HeaderFiles::value_type::second);
}

bool may_need_lockstep(const CompileRequest& request) {
  // There are folders only where the compiler must find some headers by itself.
  return !request.include_dirs.empty() ||
         std::ranges::any_of(split(lockstep_words, ' '), [&](auto word) { return mentions(request, word); });
}

Arguments range_flags() {
  return {"-fsanitize=float-cast-overflow,shift-exponent",
          "-fno-sanitize-recover=float-cast-overflow,shift-exponent"};
}

}  // namespace

Compiler::Compiler(std::string program) : program_(std::move(program)) {
  try {
    const detail::Outcome outcome = detail::run_program({program_, "--version"});
    version_ = trimmed(outcome.output.substr(0, outcome.output.find('\n')));
    if (!outcome.succeeded || version_.empty()) fail<DeviceError>("`{} --version` failed", program_);
    clang_ = outcome.output.find("clang version") != std::string::npos;
    clang_14_ = outcome.output.find("clang version 14.") != std::string::npos;
  } catch (const DeviceError& error) {
    fail<DeviceError>(
        "the cpu device needs a C++ compiler for this, but {}; install g++ 11 or clang++ 14 or later, "
        "or name one in KERNLINK_CXX",
        error.what());
  }
}

int Compiler::math_bytes() const {
  // Clang knows none of libmvec's AVX-512 routines.
  return std::min(vector_math_bytes(), clang_ ? 32 : 64);
}

std::string Compiler::identity() const {
  std::string text = version_;
  for (const Arguments& each : {flags(Subject::builtin), flags(Subject::file), range_flags(),
                                access_hook_flags(), checking_flags(), lockstep_flags(), link_flags()})
    text += "\n" + join(each, " ");
  if (const LoopCompiler* loops = LoopCompiler::installed()) text += "\n" + loops->identity();
  return fmt::format("{}\n{} {}", text, Workspace::headers_digest(), generator_version);
}

std::vector<std::string> Compiler::flags(Subject subject) const {
  Arguments all{"-std=c++17",
                "-O3",
                "-fPIC",
                "-fvisibility=hidden",
                "-ffunction-sections",
                "-fdata-sections",
                "-fno-math-errno",
                "-fno-trapping-math",
                "-fsigned-char",
                "-fno-rtti",
                "-fno-threadsafe-statics",
                "-fno-sized-deallocation",
                "-fno-stack-protector",
                "-fno-builtin-printf",
                "-U_FORTIFY_SOURCE",
                "-Ulinux",
                "-Uunix",
                "-fdiagnostics-color=never"};
  // CUDA sources cast pointers freely. A fault is an exception that passes through the kernel's frames.
  append(all, {"-fno-strict-aliasing", "-fno-exceptions", "-fasynchronous-unwind-tables"});
  // On a GPU a missing return gives an unspecified value. Here the function would run into the next one.
  all.emplace_back(subject == Subject::file ? "-fsanitize=return" : "-Werror=return-type");
  const bool has_kernels = subject == Subject::kernel || subject == Subject::file;
  if (has_kernels) all.emplace_back("-fstack-usage");
  all.emplace_back(subject == Subject::builtin ? "-ffp-contract=off" : "-ffp-contract=fast");
  append(all, is_x86 ? Arguments{"-march=native", "-mprefer-vector-width=512", "-fstack-clash-protection"}
                     : Arguments{"-mcpu=native"});
  if (clang_) {
    append(all, {"-mllvm", "-inline-threshold=2000", "-fno-addrsig", "-Wno-c++11-narrowing", "-Wno-register",
                 "-Wno-pass-failed", "-Wno-pragma-clang-attribute"});
    // A lane may bring a variable that it has not set to a shuffle. Clang would take that for impossible.
    append(all, {"-Xclang", clang_14_ ? "-disable-noundef-analysis" : "-no-enable-noundef-analysis"});
    if (vector_math_level() > 0) all.emplace_back("-fveclib=libmvec");
  } else {
    // The first drops the kernels that were not asked for. The second keeps a variable that only the host
    // writes from being folded, and the third keeps a division by zero a division.
    append(all, {"-fwhole-program", "-fno-ipa-reference-addressable",
                 "-fno-isolate-erroneous-paths-dereference", "-fno-extern-tls-init", "-fno-gnu-unique",
                 "-Wno-narrowing", "-Wno-register", "-Wno-psabi", "-Wno-builtin-declaration-mismatch",
                 "-ftrack-macro-expansion=0", "--param=vect-max-version-for-alias-checks=64"});
    // A guard such as `x < n && y < n` must stay two tests for the loop over x to be split at n.
    if (has_kernels) all.emplace_back("--param=logical-op-non-short-circuit=0");
    // This pass makes branches of chained conditions, as in `maximum(maximum(a, b), c) == b`, and the loop is
    // then not vectorised.
    if (subject == Subject::builtin) all.emplace_back("-fno-tree-pre");
  }
  if (subject == Subject::file) {
    // Its host code must still be read, and is then dropped.
    append(all, {"-D__KL_HOSTED", "-Dmain=__kl_main", "-D__assert_fail=__kl_assert_fail", "-fexceptions",
                 "-frtti", "-fpermissive", "-w"});
    if (!clang_) all.emplace_back("-fno-enforce-eh-specs");
  }
  append(all, Workspace::prelude_macros(vector_math_level()));
  return all;
}

std::vector<std::string> Compiler::access_hook_flags() const {
  // A hook finds its line from where it returns to.
  Arguments all{"-fsanitize=thread", "-fno-optimize-sibling-calls", "-fno-builtin-memcpy",
                "-fno-builtin-memset"};
  if (clang_) {
    append(all, {"-mllvm", "-tsan-distinguish-volatile", "-mllvm", "-tsan-instrument-read-before-write",
                 "-mllvm", "-tsan-instrument-func-entry-exit=0", "-mllvm", "-tsan-instrument-atomics=0"});
  } else {
    append(all,
           {"--param=tsan-distinguish-volatile=1", "--param=tsan-instrument-func-entry-exit=0", "-Wno-tsan"});
  }
  return all;
}

std::vector<std::string> Compiler::checking_flags() const {
  // Below -O1 nothing is inlined, and accesses to the structs that functions take and give go unseen.
  Arguments all{"-O1",
                "-g1",
                "-gdwarf-4",
                "-D__KL_CHECKED",
                "-fno-omit-frame-pointer",
                "-fsanitize=alignment,object-size",
                "-fno-builtin-malloc",
                "-fno-builtin-free"};
  if (clang_) {
    append(all, {"-fsanitize=array-bounds", "-mllvm", "-enable-tail-merge=0", "-mllvm",
                 "-simplifycfg-sink-common=0"});
  } else {
    all.emplace_back("-fsanitize=bounds-strict");
    // Each access stays where it was written, and stays one instruction.
    append(all, {"-fno-tree-loop-im", "-fno-tree-sink", "-fno-tree-dse", "-fno-thread-jumps",
                 "-fno-tree-dominator-opts", "-fno-tree-ch", "-fno-ssa-phiopt"});
  }
  return all;
}

std::vector<std::string> Compiler::lockstep_flags() const {
  // Higher levels duplicate basic blocks, and lanes in two copies of one would not wait for each other.
  // `with_ordered_hooks` follows only jumps to labels.
  Arguments all{"-D__KL_LOCKSTEP", "-fno-jump-tables"};
  if (clang_) {
    append(all, {"-O0", "-fsanitize-coverage=bb,no-prune,trace-pc"});
  } else {
    append(all, {"-Og", "-fsanitize-coverage=trace-pc", "-fno-reorder-blocks", "-fno-thread-jumps",
                 "-fno-defer-pop"});
  }
  return all;
}

std::string Compiler::translation_unit(const CompileRequest& request, const std::string& directives,
                                       Lanes lanes) const {
  std::string text = fmt::format("#line 1 \"<options>\"\n{}#line 1 \"<source>\"\n{}\n\n", directives,
                                 with_ptx_translated(request.source));
  if (clang_) text += "#pragma clang attribute pop\n";
  if (clang_ && lanes == Lanes::in_lockstep) text += "#pragma clang attribute __kl_inlining.pop\n";
  if (request.subject != Subject::builtin) text += signature_probe_source();
  text += fmt::format("\n#line 1 \"{}\"\n", entry_file);
  if (request.subject == Subject::variable) {
    text +=
        fmt::format("__KL_EXPORT __attribute__((__section__(\"{}\"))) const volatile void* const {} = &{};\n",
                    variable_section, entry_symbol, request.entry);
  } else {
    const bool by_rows = request.subject == Subject::kernel && lanes == Lanes::independent;
    text += fmt::format("__KL_EXPORT const __kl_cpu::__Entry {0} = __kl_cpu::__entry<{1}, {2}>({1});\n",
                        entry_symbol, request.address(), by_rows);
  }
  if (request.subject != Subject::builtin) {
    text += fmt::format("__KL_EXPORT char* const __kl_signature = &__kl_cpu::__described<{}>;\n",
                        signature_probe_type(request.address()));
  }
  return text;
}

Arguments Compiler::command_for(const CompileRequest& request, const Workspace& workspace, Lanes lanes,
                                const Arguments& more) const {
  const bool is_file = request.subject == Subject::file;
  const HostOptions options =
      is_file ? HostOptions{.flags = request.options} : translate_options(request.options);
  Arguments command{program_};
  append(command, flags(request.subject));
  if (request.checked || lanes == Lanes::in_lockstep) append(command, access_hook_flags());
  if (request.checked) append(command, checking_flags());
  if (lanes == Lanes::in_lockstep) append(command, lockstep_flags());
  for (const auto& [name, text] : request.headers) workspace.write(name, with_ptx_translated(text));
  for (const std::string& folder : request.include_dirs) append(command, {"-I", folder});
  append(command, options.flags);
  append(command, more);
  if (std::ranges::count(command, "-D__KL_JOINED") > 0) std::erase(command, "-fwhole-program");
  if (!is_file) append(command, {"-isystem", workspace.header_folder(), "-include", workspace.prelude()});
  command.push_back(workspace.write(
      "__kernel.cpp", is_file ? request.source : translation_unit(request, options.directives, lanes)));
  return command;
}

std::string Compiler::bitcode_for(const CompileRequest& request) const {
  const Workspace workspace(request.subject != Subject::file);
  const std::string output = workspace.path("kernel.bc");
  const detail::Outcome outcome = detail::run_program(
      command_for(request, workspace, Lanes::independent,
                  {"-D__KL_LOOPS", "-fdeclspec", "-fignore-exceptions", "-fno-sanitize=all", "-g0", "-w",
                   "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "-o", output}));
  if (!produced(outcome, output)) throw CompileError(outcome.output);
  return workspace.read("kernel.bc");
}

std::string Compiler::compile_bitcode(std::string_view bitcode) const {
  const Workspace workspace(false);
  Arguments command{program_};
  append(command, flags(Subject::kernel));
  append(command, {"-w", "-c", workspace.write("kernel.bc", bitcode), "-o", workspace.path("kernel.o")});
  // It usually takes tenths of a second, but LLVM 22's vectoriser never ends on some long chains of uniform
  // values.
  constexpr unsigned most_seconds = 20;
  const detail::Outcome outcome = detail::run_program(command, most_seconds);
  if (!produced(outcome, workspace.path("kernel.o"))) throw CompileError(outcome.output);
  return workspace.read("kernel.o");
}

std::string Compiler::compile_object(const CompileRequest& request, const Workspace& workspace,
                                     Lanes lanes) const {
  const bool is_file = request.subject == Subject::file;
  const bool adapted = is_x86 && (request.subject == Subject::kernel || is_file);
  const std::string object = workspace.path("kernel.o");
  const std::string output = adapted ? workspace.path("compiled.s") : object;
  Arguments more{adapted ? "-S" : "-c", "-o", output};
  if (adapted && !mentions(request, unchecked_ranges_macro)) append(more, range_flags());
  const Arguments command = command_for(request, workspace, lanes, more);
  detail::Outcome outcome = detail::run_program(command);
  std::string log = readable_log(outcome.output, workspace.path(""));
  if (!produced(outcome, output)) {
    // The first of these may be the rest of a chain of `#include`s.
    while (is_file && log.starts_with("from "))
      log = trimmed(log.substr(std::min(log.find('\n'), log.size())));
    const std::string reason = entry_error(outcome.output);
    if (reason.empty()) throw CompileError(log + note_on_unsupported(log));
    const bool variable = request.subject == Subject::variable;
    // Where the name exists but is of the wrong kind, the compiler speaks only of our templates.
    const bool ours = reason.find("__entry") != std::string::npos || reason.find("__kl") != std::string::npos;
    fail<CompileError>(
        "the source has no {} `{}`: {}", variable ? "global variable" : "kernel", request.entry,
        !ours      ? reason
        : variable ? "the name is not that of one __device__ or __constant__ variable"
                   : "the name must be that of one __global__ function, with any template arguments");
  }
  if (request.subject == Subject::kernel)
    require_room_for_locals(workspace.read(adapted ? "compiled.su" : "kernel.su"));
  if (adapted) {
    std::string assembly = adapt_kernel(workspace.read("compiled.s"), request.checked);
    if (lanes == Lanes::in_lockstep) assembly = with_ordered_hooks(assembly);
    outcome = detail::run_program({program_, "-c", workspace.write("adapted.s", assembly), "-o", object});
    if (!produced(outcome, object)) {
      fail<CompileError>(
          "the source's inline assembly is neither the host's nor PTX that the cpu device has\n{}",
          readable_log(outcome.output, workspace.path("")));
    }
  }
  return log;
}

std::string Compiler::link(const std::string& assembly, const Workspace& workspace, Lanes lanes,
                           const std::vector<std::string>& more) const {
  const std::string output = workspace.path("kernel.so");
  Arguments command{program_, "-o", output, workspace.path("kernel.o")};
  if (!assembly.empty()) command.push_back(workspace.write("support.s", assembly));
  if (lanes == Lanes::in_lockstep)
    append(command, {"-std=c++17", "-O2", "-fPIC", "-fvisibility=hidden", "-xc++",
                     workspace.basic_block_hook(), "-xnone"});
  append(command, more);
  // An exported function would be kept though unused, and the process's own `malloc` would take its place.
  append(command,
         {"-Xlinker", "--version-script=" + workspace.write("exports", "{ global: __kl_*; local: *; };")});
  append(command, link_flags());
  const detail::Outcome outcome = detail::run_program(command);
  if (!produced(outcome, output)) {
    const std::string missing = undefined_symbol(outcome.output);
    if (missing.empty()) fail<CompileError>("the kernel does not link:\n{}", trimmed(outcome.output));
    fail<UndefinedSymbol>("`{}` is used, but the source does not define it", missing);
  }
  return workspace.read("kernel.so");
}

Binary Compiler::compile(const CompileRequest& request) const {
  return with_fit_lanes(request.subject == Subject::kernel && may_need_lockstep(request),
                        [&](Lanes lanes) { return build(request, lanes); });
}

Binary Compiler::with_fit_lanes(bool may_need_lockstep, const std::function<Binary(Lanes)>& build) {
  if (!may_need_lockstep) return build(Lanes::independent);
  // Only the compiler can tell what this kernel does, of all that its source has.
  Binary in_step = build(Lanes::in_lockstep);
  if (Needs(in_step).lockstep) return in_step;
  Binary independent = build(Lanes::independent);
  return Needs(independent).call_paths ? std::move(in_step) : std::move(independent);
}

Binary Compiler::compile_file(const CompileRequest& request, Lanes lanes) const {
  const Workspace workspace(false);
  compile_object(request, workspace, lanes);
  // These are the host's constructors, and would keep its code in every kernel.
  const detail::Outcome outcome = detail::run_program(
      {"objcopy", "-R", ".init_array*", "-R", ".fini_array*", workspace.path("kernel.o")});
  if (!outcome.succeeded) fail<DeviceError>("objcopy failed: {}", trimmed(outcome.output));
  return {.image = workspace.read("kernel.o")};
}

Binary Compiler::link_kernel(const std::vector<std::string>& objects, const std::string& symbol, bool checked,
                             Lanes lanes) const {
  const Workspace workspace(false);
  // An entry may be local, so it is kept by its section.
  const std::string script =
      fmt::format("SECTIONS {{ .kl_entry : {{ KEEP(*kernel.o(*.{})) }} }} INSERT BEFORE .data;", symbol);
  // The library fills in the addresses of the program's variables, and each file has its own hooks.
  Arguments more{"-T", workspace.write("entry.ld", script), "-Wl,-z,norelro,-z,muldefs"};
  std::vector<Symbol> symbols;
  for (const std::string& object : objects) {
    const auto number = &object - objects.data();
    const std::string path =
        workspace.write(number == 0 ? "kernel.o" : fmt::format("kernel{}.o", number), object);
    if (number > 0) more.push_back(path);
    const ElfFile file(object);
    symbols.insert(symbols.end(), file.symbols().begin(), file.symbols().end());
  }
  append(more, {"-Wl,--as-needed", own_library_path(), "-lstdc++", "-lgcc_s"});
  return {.image = link(support_for(symbols, checked), workspace, lanes, more), .symbol = symbol};
}

Binary Compiler::build(const CompileRequest& request, Lanes lanes) const {
  const Workspace workspace(request.subject != Subject::builtin);
  Binary binary{.symbol = std::string(entry_symbol), .log = compile_object(request, workspace, lanes)};
  const std::string bytes = workspace.read("kernel.o");
  const ElfFile object(bytes);

  std::string assembly = support_for(object.symbols(), request.checked) + block_limit(object);
  if (request.subject == Subject::builtin) {
    assembly += uniform_math(object, math_bytes());
  } else {
    binary.parameters = read_parameters(object);
  }
  if (request.subject == Subject::variable) {
    const Symbol* variable = object.pointee(variable_section);
    if (variable == nullptr)
      fail<CompileError>("`{}` is not a __device__ or __constant__ variable", request.entry);
    binary.symbol = variable->name;
  }
  binary.image = link(assembly, workspace, lanes);
  if (request.subject != Subject::kernel || request.checked || lanes == Lanes::in_lockstep) return binary;

  const Needs needs(binary);
  if (needs.whole_grid || !(needs.fibers || may_stride(request.source))) return binary;
  const auto with_loops = [&](const LoopCompiler& loops) {
    const std::string looped = loops.object_for(loops.front_end().bitcode_for(request), binary.symbol, true);
    workspace.write("kernel.o", looped);
    Binary quicker = binary;
    quicker.image =
        link(support_for(ElfFile(looped).symbols(), false) + block_limit(object), workspace, lanes);
    return quicker;
  };
  return try_loops(request.entry, with_loops).value_or(binary);
}

}  // namespace kernlink::cpu
