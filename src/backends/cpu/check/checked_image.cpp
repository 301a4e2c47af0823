#include "backends/cpu/check/checked_image.hpp"

#include <cstring>

#include "base/process.hpp"
#include "base/text.hpp"
#include "device/elf.hpp"

namespace kernlink::cpu {
namespace {

/// "tile", for the `tile` of any function or namespace.
std::string plain_name(std::string_view symbol) {
  const std::string name = demangled(symbol.substr(0, symbol.find('.')));
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

CheckedImage::CheckedImage(const CompileRequest& request, const Binary& binary, Address base)
    : base(base), source(request, binary.image) {
  const ElfFile file(binary.image);
  extent = file.extent();
  for (const Symbol& symbol : file.symbols()) {
    if (symbol.name == "__kl_watch") watch_ = reinterpret_cast<decltype(watch_)>(base + symbol.value);
    may_have_strays |= symbol.name.starts_with("_ZN8__kl_cpu5stray");
    if (symbol.name == "__kl_anchor") anchor_ = symbol.value;
    if (!symbol.defined() || symbol.name.starts_with("__kl_") || symbol.name.starts_with("_ZN8__kl_cpu") ||
        symbol.name.starts_with("completed.") || symbol.name == "_TLS_MODULE_BASE_")
      continue;
    Variable variable{std::string(symbol.name), symbol.value, symbol.size, file.is_writable(symbol)};
    if (symbol.type == STT_TLS) shared_.push_back(variable), may_have_strays = true;
    if (symbol.type != STT_OBJECT || symbol.size == 0) continue;
    for (std::uint64_t at = 0; variable.writable && at + sizeof(Address) <= symbol.size;
         at += sizeof(Address)) {
      Address word = 0;
      std::memcpy(&word, reinterpret_cast<void*>(base + symbol.value + at), sizeof word);
      if (word - base < extent) variable.portable = false;
    }
    variables_.push_back(std::move(variable));
  }
}

void CheckedImage::join_program() {
  memory = {std::shared_ptr<void>(), &immortal<Memory>()};
  for (const Variable& variable : variables_) memory->variables[base + variable.offset] = variable.bytes;
}

std::vector<Region> CheckedImage::watch(__kl_cpu::Watcher* watcher, __kl_cpu::Shortcuts*& shortcuts,
                                        std::int64_t dynamic_shared_bytes) const {
  const Address shared_base = reinterpret_cast<Address>(watch_(watcher, &shortcuts)) - anchor_;
  *shortcuts = {};
  shortcuts->base = base;
  std::vector<Region> regions;
  const auto add = [&](Region region, const Variable& variable) {
    region.names.push_back({plain_name(variable.symbol), 0, static_cast<std::int64_t>(region.bytes)});
    if (std::ranges::count(regions, region.start, &Region::start) == 0) regions.push_back(std::move(region));
  };
  // Every `extern __shared__` array has one address and no size.
  for (const Variable& array : shared_)
    add({shared_base + array.offset, array.bytes > 0 ? array.bytes : dynamic_shared_bytes,
         Region::Kind::shared},
        array);
  for (const Variable& variable : variables_)
    add({base + variable.offset, variable.bytes, Region::Kind::variable, variable.writable}, variable);
  return regions;
}

void CheckedImage::exchange_variables(Module& plain, bool from_plain) const {
  for (const Variable& variable : variables_) {
    const auto theirs =
        variable.writable && variable.portable ? plain.variable(variable.symbol) : std::nullopt;
    if (!theirs) continue;
    void *own = reinterpret_cast<void*>(base + variable.offset), *other = reinterpret_cast<void*>(*theirs);
    if (std::memcmp(own, other, variable.bytes) != 0)
      std::memcpy(from_plain ? own : other, from_plain ? other : own, variable.bytes);
  }
}

}  // namespace kernlink::cpu
