#include "programs/device_file.hpp"

#include <algorithm>

#include "backends/cpu/loops/loop_compiler.hpp"
#include "backends/cpu/needs.hpp"
#include "backends/cpu/processor.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "compile/disk_cache.hpp"
#include "device/elf.hpp"
#include "programs/words.hpp"

namespace kernlink::programs {
namespace {

using Lanes = cpu::Compiler::Lanes;

/// Raise it with any change to what an object and the library know of each other.
constexpr std::string_view object_format = "kernlink cc 2";

/// `make`'s result, which the disk cache may have.
Binary cached(const std::string& description, const std::function<Binary()>& make) {
  static const std::string identity = device_compiler().identity() + cpu::this_processor().features;
  const auto folder = settings::cache_directory();
  const std::string key = digest(identity + description);
  if (auto found = folder ? DiskCache(*folder).find(key) : std::nullopt) return *std::move(found);
  Binary binary = make();
  if (folder) DiskCache(*folder).store(key, binary);
  return binary;
}

struct Variant {
  bool checked;
  Lanes lanes;
  bool is_joined;
};

CompileRequest request_for(const DeviceFile& file, const Variant& variant) {
  CompileRequest request{
      .subject = CompileRequest::Subject::file, .source = file.source, .options = file.options};
  request.checked = variant.checked;
  if (file.is_for_debugger && !variant.checked && variant.lanes == Lanes::independent)
    request.options.emplace_back("-O0");
  if (variant.checked) std::erase(request.options, "-g");
  if (variant.is_joined) request.options.emplace_back("-D__KL_JOINED");
  return request;
}

std::string description_of(const DeviceFile& file, const Variant& variant) {
  return fmt::format("{} {} {} {}", digest(file.source), join(request_for(file, variant).options, " "),
                     variant.checked, static_cast<int>(variant.lanes));
}

std::string object_of(const DeviceFile& file, const Variant& variant) {
  const auto compile = [&] {
    return device_compiler().compile_file(request_for(file, variant), variant.lanes);
  };
  return cached(description_of(file, variant), compile).image;
}

/// The kernel of the first of `files`.
Binary linked(std::span<const DeviceFile* const> files, const std::string& symbol, const Variant& variant) {
  std::string description = symbol;
  for (const DeviceFile* file : files) description += description_of(*file, variant);
  return cached(description, [&] {
    Strings objects;
    for (const DeviceFile* file : files) objects.push_back(object_of(*file, variant));
    return device_compiler().link_kernel(objects, symbol, variant.checked, variant.lanes);
  });
}

/// The same kernel as loops, where that is quicker or gives a GPU's results out of range.
Binary with_loops(const DeviceFile& file, const Binary& plain) {
  const cpu::Needs needs(plain);
  const bool gains = needs.fibers || needs.range_checks;
  if (file.source_for_clang.empty() || needs.whole_grid || !(gains || file.may_stride)) return plain;
  const CompileRequest request{
      .subject = CompileRequest::Subject::file, .source = file.source_for_clang, .options = file.options};
  const std::string description = digest(request.source) + join(request.options, " ");
  const auto build = [&](const cpu::LoopCompiler& loops) {
    const Binary bitcode =
        cached(description, [&] { return Binary{loops.front_end().bitcode_for(request)}; });
    return device_compiler().link_kernel({loops.object_for(bitcode.image, plain.symbol, !gains)},
                                         plain.symbol, false, Lanes::independent);
  };
  return cached(description + plain.symbol,
                [&] { return cpu::try_loops(kernel_name(plain.symbol), build).value_or(plain); });
}

/// A kernel's image would have its own copy of such a variable, which the host never sees.
void require_only_device_symbols(const DeviceFile& file, const Binary& binary) {
  const ElfFile image(binary.image);
  for (const Symbol& symbol : image.symbols()) {
    const auto starts = [&](std::string_view start) { return symbol.name.starts_with(start); };
    if (symbol.type == STT_OBJECT && symbol.size > 0 && image.is_writable(symbol) &&
        std::ranges::none_of(split("_ZZ _ZGV _ZN8__kl_cpu __kl_ __dso_ completed. DW.ref .L *.L", ' '),
                             starts)) {
      fail<CompileError>(
          "{}: error: device code uses the host's variable `{}`; declare it __device__ or __managed__",
          file.name, demangled(symbol.name));
    }
  }
}

}  // namespace

const cpu::Compiler& device_compiler() {
  static const auto* const compiler = new cpu::Compiler(settings::variable("KERNLINK_CXX").value_or("c++"));
  return *compiler;
}

std::string DeviceFile::packed() const {
  Strings fields{
      std::string(object_format),
      name,
      source,
      source_for_clang,
      join(options, " "),
      fmt::format("{:d}{:d}{:d}{:d}", may_need_lockstep, is_for_debugger, is_relocatable, may_stride)};
  for (const auto& [file, text] : users_files)
    fields.insert(fields.end(), {file, text.substr(0, text.find('\0'))});
  // An empty name ends the files.
  fields.resize(fields.size() + 2);
  return join(fields, std::string_view("\0", 1));
}

DeviceFile DeviceFile::unpacked(const char* data) {
  const auto next = [&] {
    std::string field = data;
    data += field.size() + 1;
    return field;
  };
  if (next() != object_format)
    fail<DeviceError>("another version of Kernlink built this program; build it again");
  DeviceFile file{.name = next(), .source = next(), .source_for_clang = next()};
  const std::string options = next(), flags = next();
  for (const std::string_view option : split(options, ' ')) file.options.emplace_back(option);
  file.may_need_lockstep = flags[0] == '1', file.is_for_debugger = flags[1] == '1',
  file.is_relocatable = flags[2] == '1', file.may_stride = flags[3] == '1';
  for (std::string each; !(each = next()).empty();) file.users_files.emplace_back(each, next());
  return file;
}

void DeviceFile::verify() const {
  try {
    require_only_device_symbols(
        *this, linked(std::array{this}, "_ZZ*11__kl_kernel*", {false, Lanes::independent, false}));
  } catch (const cpu::UndefinedSymbol& error) {
    if (!is_relocatable)
      fail<CompileError>("{}: error: in device code, {}. If another file does, give -rdc=true", name,
                         error.what());
  }
}

Strings DeviceFile::kernel_symbols() const {
  const std::string bytes = object_of(*this, {false, Lanes::independent, false});
  const ElfFile object(bytes);
  Strings symbols;
  for (const Symbol& symbol : object.symbols()) {
    if (symbol.name.starts_with("_ZZ") && symbol.name.ends_with("11__kl_kernel"))
      symbols.emplace_back(symbol.name);
  }
  return symbols;
}

Strings DeviceFile::undefined_symbols() const {
  const std::string bytes = object_of(*this, {false, Lanes::independent, false});
  const ElfFile object(bytes);
  Strings symbols;
  for (const Symbol& symbol : object.symbols()) {
    const auto starts = [&](std::string_view start) { return symbol.name.starts_with(start); };
    if (!symbol.defined() && symbol.type != STT_TLS && is_identifier(symbol.name) &&
        std::ranges::none_of(split("__kl _ZN8__kl kernlink _GLOBAL", ' '), starts))
      symbols.emplace_back(symbol.name);
  }
  return symbols;
}

std::string kernel_symbol(std::string_view tag) {
  // In device code the tag's type is the second thing of its name, so Clang numbers it.
  if (tag.ends_with("_0")) tag.remove_suffix(2);
  return "_Z" + replaced(tag, "Z4mainE", "Z9__kl_mainE");
}

std::string kernel_name(const std::string& symbol) {
  std::string name = replaced(demangled(symbol), "__kl_main", "main");
  name.resize(std::min(name.size(), name.rfind("::__kl_kernel")));
  // The parameters are in the last parentheses.
  for (int depth = 0; depth > 0 || name.ends_with(')');) {
    depth += int{name.back() == ')'} - int{name.back() == '('};
    name.pop_back();
  }
  return name;
}

Binary DeviceFile::kernel(const std::string& symbol, bool checked,
                          std::span<const DeviceFile* const> others) const {
  std::vector files{this};
  const auto build = [&] {
    const bool is_joined = files.size() > 1;
    const bool may_need_lockstep = std::ranges::any_of(files, &DeviceFile::may_need_lockstep);
    return cpu::Compiler::with_fit_lanes(may_need_lockstep, [&](Lanes lanes) {
      Binary binary = linked(files, symbol, {checked, lanes, is_joined});
      return checked || is_joined || lanes == Lanes::in_lockstep ? binary : with_loops(*this, binary);
    });
  };
  // A file by itself is compiled as a whole, which gives quicker code.
  try {
    return build();
  } catch (const cpu::UndefinedSymbol&) {
    std::ranges::copy_if(others, std::back_inserter(files),
                         [&](const DeviceFile* other) { return other != this && other->is_relocatable; });
    if (files.size() == 1) throw;
    return build();
  }
}

}  // namespace kernlink::programs
