#include "backends/cpu/loops/loop_compiler.hpp"

#include <algorithm>
#include <array>

#include "backends/cpu/loops/gpu_arithmetic.hpp"
#include "backends/cpu/loops/regions.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "device/elf.hpp"

namespace kernlink::cpu {
namespace {

namespace fs = std::filesystem;
using llvm::Value;

constexpr int oldest_version = 15, whole_function = -1, hidden = 1;

/// The name of the LLVM that a Clang loads, such as libLLVM.so.22.1 or libLLVM-15.so.1. Empty for an older
/// one, and for a Clang that has its own inside.
std::string library_of(const fs::path& clang) try {
  const std::string bytes = read_file(clang, 16 << 20);
  for (const std::string_view name : split(ElfFile(bytes).section(".dynstr"), '\0')) {
    const std::size_t digit = name.find_first_of("0123456789");
    if (name.starts_with("libLLVM") && digit != name.npos &&
        std::stoi(std::string(name.substr(digit))) >= oldest_version)
      return std::string(name);
  }
  return {};
} catch (const Error&) {
  // It is too long, or is a script.
  return {};
}

/// Leaves only what the kernel uses, with everything inlined that can be.
void isolate(const llvm::Module& code, const std::vector<Value>& roots) {
  for (const char* list : {"llvm.used", "llvm.compiler.used", "llvm.global_ctors", "llvm.global_dtors",
                           "llvm.global.annotations"}) {
    if (const Value found = code.GetNamedGlobal(code.module, list)) code.DeleteGlobal(found);
  }
  for (const Value alias : code.aliases()) code.SetLinkage(alias, llvm::internal);
  for (const auto& globals : {code.functions(), code.variables()}) {
    for (const Value global : globals) {
      if (code.IsDeclaration(global) != 0) continue;
      code.SetLinkage(global, std::ranges::count(roots, global) > 0 ? llvm::external : llvm::internal);
      code.SetComdat(global, nullptr);
    }
  }
  code.run_passes("globaldce");
  // Other threads and the host use these unseen, which LLVM allows for only if they are external.
  for (const Value variable : code.variables()) {
    if (code.IsDeclaration(variable) != 0 || code.IsGlobalConstant(variable) != 0) continue;
    code.SetLinkage(variable, llvm::external);
    code.SetVisibility(variable, hidden);
  }
  for (const Value function : code.functions()) {
    if (code.IsDeclaration(function) != 0 || std::ranges::count(roots, function) > 0) continue;
    use_gpu_arithmetic(code, function);
    code.set_attribute(function, whole_function, "optnone", false);
    code.set_attribute(function, whole_function, "noinline", false);
    code.set_attribute(function, whole_function, "alwaysinline", true);
    // `__restrict__` would let a value be kept over a barrier.
    for (unsigned position = 1; position <= code.CountParams(function); ++position)
      code.set_attribute(function, static_cast<int>(position), "noalias", false);
  }
  code.run_passes("default<O2>");
}

void require_inlined(const llvm::Module& code, Value call, Value step) {
  if (code.op(call) != llvm::Op::call || code.GetBasicBlockParent(code.GetInstructionParent(call)) != step)
    fail<CompileError>("it waits, or asks for its coordinates, in a function that cannot be inlined");
}

/// Replaces each call of `__kl_given` with the parameter that it asks for.
void hand_over_parameters(const llvm::Module& code, Value step) {
  for (const char* name : {"__kl_given", "__kl_given_pointer"}) {
    const Value asking = code.GetNamedFunction(code.module, name);
    for (const Value call : asking != nullptr ? code.users(asking) : std::vector<Value>()) {
      require_inlined(code, call, step);
      const Value which = code.IsAConstantInt(code.GetOperand(call, 0));
      if (which == nullptr) fail<CompileError>("it chooses a coordinate as it runs");
      code.ReplaceAllUsesWith(call, code.GetParam(step, code.ConstIntGetSExtValue(which)));
      code.InstructionEraseFromParent(call);
    }
  }
}

/// A function that calls `loop` for one region, and so gets only that region's code.
Value function_for(const llvm::Module& code, Value loop, std::size_t region) {
  std::array<llvm::Type, 3> types{};
  for (unsigned index = 0; index < types.size(); ++index)
    types[index] = code.TypeOf(code.GetParam(loop, index));
  const llvm::Type type =
      code.FunctionType(code.GetReturnType(code.GlobalGetValueType(loop)), types.data(), types.size(), 0);
  const Value function = code.AddFunction(code.module, "__kl_region", type);
  code.SetLinkage(function, llvm::internal);
  // These name the processor.
  std::vector<llvm::Handle> attributes(code.GetAttributeCountAtIndex(loop, whole_function));
  code.GetAttributesAtIndex(loop, whole_function, attributes.data());
  for (const llvm::Handle attribute : attributes) {
    if (code.IsStringAttribute(attribute) != 0) code.AddAttributeAtIndex(function, whole_function, attribute);
  }
  constexpr std::uint64_t at_every_instruction = 2;
  code.AddAttributeAtIndex(
      function, whole_function,
      code.CreateEnumAttribute(code.context, code.GetEnumAttributeKindForName("uwtable", 7),
                               at_every_instruction));
  code.PositionBuilderAtEnd(code.builder, code.AppendBasicBlockInContext(code.context, function, ""));
  code.call(loop, {code.GetParam(function, 0), code.GetParam(function, 1), code.GetParam(function, 2),
                   code.ConstInt(code.integers(32), region, 0)});
  code.BuildRetVoid(code.builder);
  return function;
}

/// Writes `Entry::loops`.
void describe(const llvm::Module& code, Value entry, Value loop, const CodeRegions& regions) {
  const llvm::Type word = code.integers(64);
  std::vector<Value> words;
  const auto add = [&](auto... numbers) {
    (words.push_back(code.ConstInt(word, static_cast<std::uint64_t>(numbers), 0)), ...);
  };
  add(regions.saved_bytes, regions.all.size());
  for (const CodeRegion& region : regions.all) {
    words.push_back(code.ConstPtrToInt(function_for(code, loop, &region - regions.all.data()), word));
    add(region.pause, region.common.size());
    for (const auto& [offset, bytes] : region.common) add(offset, bytes);
  }
  const Value table = code.AddGlobal(code.module, code.ArrayType(word, words.size()), "__kl_regions");
  code.SetInitializer(table, code.ConstArray(word, words.data(), words.size()));
  code.SetLinkage(table, llvm::internal);
  const Value null = code.ConstNull(code.TypeOf(table));
  std::array members{null, null, table};
  code.SetInitializer(entry,
                      code.ConstNamedStruct(code.GlobalGetValueType(entry), members.data(), members.size()));
}

}  // namespace

const LoopCompiler* LoopCompiler::installed() {
  static const LoopCompiler* const found = []() -> const LoopCompiler* {
    const std::optional<std::string> asked = settings::variable("KERNLINK_CLANG");
    std::vector<std::string> names;
    for (int version = 40; !asked && version >= oldest_version; --version)
      names.push_back(fmt::format("clang++-{}", version));
    names.push_back(asked.value_or("clang++"));
    const std::string folders = settings::variable("PATH").value_or("/usr/bin");
    for (const std::string& name : names) {
      for (const std::string_view folder : split(folders, ':')) {
        const fs::path clang = fs::path(folder) / name;
        if (std::error_code ignored; !clang.is_absolute() || !exists(clang, ignored)) continue;
        if (std::string library = library_of(clang); !library.empty())
          return new LoopCompiler(clang, std::move(library));
      }
    }
    return nullptr;
  }();
  return found;
}

std::string LoopCompiler::identity() const {
  std::error_code ignored;
  return fmt::format("{} {}", library_,
                     last_write_time(fs::path(clang_), ignored).time_since_epoch().count());
}

const Compiler& LoopCompiler::front_end() const {
  static const auto* const compiler = new Compiler(clang_);
  return *compiler;
}

std::string LoopCompiler::object_for(std::string_view bitcode, const std::string& symbol,
                                     bool needs_pause) const {
  static const auto* const functions = new llvm::Functions{
      SharedLibrary({fs::canonical(clang_).parent_path() / "../lib" / library_, library_})};
  const llvm::Module code(*functions, bitcode);
  const Value entry = code.GetNamedGlobal(code.module, symbol.c_str());
  if (entry == nullptr || code.GetNumOperands(code.GetInitializer(entry)) == 0)
    fail<CompileError>("Clang has another name for it");
  const Value step = code.GetOperand(code.GetInitializer(entry), 0),
              loop = code.GetNamedFunction(code.module, "__kl_run_region");
  isolate(code, {entry, step, loop, code.GetNamedFunction(code.module, "__kl_keep_pause")});

  hand_over_parameters(code, step);
  const Value keeper = code.GetNamedFunction(code.module, "__kl_keep_pause");
  for (const Value call : code.users(code.GetNamedFunction(code.module, "__kl_pause"))) {
    if (code.GetBasicBlockParent(code.GetInstructionParent(call)) != keeper)
      require_inlined(code, call, step);
  }
  const ThreadCode thread(code, step);
  keep_threads_together(thread);
  const CodeRegions regions = cut_into_regions(thread);
  if (needs_pause && regions.all.size() == 1) fail<CompileError>("it neither waits nor strides");

  // LLVM has marked it by what it did before it was cut.
  for (const std::string_view attribute :
       split("memory readnone readonly writeonly argmemonly inaccessiblememonly noreturn noinline", ' ')) {
    for (int position = whole_function; position <= static_cast<int>(code.CountParams(step)); ++position)
      code.set_attribute(step, position, attribute, false);
  }
  code.ReplaceAllUsesWith(code.GetNamedFunction(code.module, "__kl_step_thread"), step);
  describe(code, entry, loop, regions);
  for (const Value function : {step, loop, keeper}) {
    code.SetLinkage(function, llvm::internal);
    code.set_attribute(function, whole_function, "alwaysinline", true);
  }
  code.verify();
  code.run_passes("function(mem2reg),always-inline,globaldce");
  return front_end().compile_bitcode(code.bitcode());
}

bool may_stride(std::string_view source) {
  const auto has = [&](std::string_view part) { return source.find(part) != source.npos; };
  return (has("gridDim") || has("= blockDim") || has("=blockDim")) && (has("for") || has("while"));
}

std::optional<Binary> try_loops(std::string_view kernel,
                                const std::function<Binary(const LoopCompiler&)>& build) {
  const LoopCompiler* compiler = LoopCompiler::installed();
  try {
    if (compiler != nullptr) return build(*compiler);
  } catch (const Error& error) {
    if (settings::trace()) fmt::print(stderr, "kernlink: cpu  {} gets no loops: {}\n", kernel, error.what());
  }
  return {};
}

}  // namespace kernlink::cpu
