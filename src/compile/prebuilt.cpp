#include "compile/prebuilt.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "device/elf.hpp"

namespace kernlink {
namespace {

std::vector<PrebuiltKernel> kernels_in_ptx(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  std::vector<PrebuiltKernel> kernels;
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    if (tokens[at].text != "entry" || tokens[at - 1].text != ".") continue;
    PrebuiltKernel& kernel = kernels.emplace_back();
    while (++at < tokens.size() && !among(tokens[at].text, "( { ; .")) kernel.symbol += tokens[at].text;
    // Each is as `.param .u64 name` or `.param .align 8 .b8 name[16]`.
    for (; at < tokens.size() && !among(tokens[at].text, ") { ;"); ++at) {
      const std::string_view word = tokens[at].text, before = tokens[at - 1].text;
      if (before == "." && word == "param") kernel.sizes.push_back(1);
      if (kernel.sizes.empty()) continue;
      if (before == "." && word.size() > 1 && is_digit(word[1]))
        kernel.sizes.back() = leading_number(word.substr(1), 0) / 8;
      if (before == "[")
        kernel.sizes.back() = leading_number(word, 0) * std::min<std::int64_t>(kernel.sizes.back(), 16);
    }
  }
  return kernels;
}

/// A kernel's `.nv.info` section is a list of attributes, of which one kind describes a parameter.
std::vector<std::int64_t> parameter_sizes(std::string_view attributes) {
  struct Attribute {
    std::uint8_t format, kind;
    std::uint16_t length;
    std::uint32_t index;
    std::uint16_t position, offset;
    std::uint32_t flags;
  };
  constexpr int with_length = 4, parameter = 0x17, large_parameter = 0x45;
  std::vector<std::int64_t> sizes;
  while (!attributes.empty()) {
    Attribute it{};
    std::memcpy(&it, attributes.data(), std::min(sizeof it, attributes.size()));
    if (it.format == with_length && (it.kind == parameter || it.kind == large_parameter)) {
      sizes.resize(std::max<std::size_t>(sizes.size(), it.position + 1));
      sizes[it.position] = it.kind == parameter ? it.flags >> 18 : it.flags & 0xffff;
    }
    attributes.remove_prefix(
        std::min<std::size_t>(attributes.size(), 4 + (it.format == with_length ? it.length : 0)));
  }
  return sizes;
}

}  // namespace

std::string PrebuiltKernel::name() const {
  const std::string whole = demangled(symbol);
  const std::size_t start = whole.starts_with("void ") ? 5 : 0;
  return whole.substr(start, whole.rfind('(') - start);
}

std::string PrebuiltKernel::types() const {
  const std::string whole = demangled(symbol);
  return whole.ends_with(')') ? whole.substr(whole.rfind('(') + 1, whole.size() - whole.rfind('(') - 2) : "";
}

bool is_prebuilt(std::string_view contents) {
  if (contents.starts_with(ELFMAG)) return true;
  const std::vector<Token> start = tokenize(contents.substr(0, 4096));
  return text_at(start, 0) == "." && text_at(start, 1) == "version";
}

std::vector<PrebuiltKernel> kernels_in(std::string_view contents, std::string_view file) {
  if (!contents.starts_with(ELFMAG)) return kernels_in_ptx(contents);
  constexpr int is_entry = 0x10;
  std::vector<PrebuiltKernel> kernels;
  try {
    const ElfFile cubin(contents);
    for (const Symbol& symbol : cubin.symbols()) {
      if (symbol.type != STT_FUNC || (symbol.other & is_entry) == 0) continue;
      kernels.push_back({std::string(symbol.name),
                         parameter_sizes(cubin.section(fmt::format(".nv.info.{}", symbol.name)))});
    }
  } catch (const DeviceError&) {
    fail("Kernel: {} is a damaged CUBIN", file);
  }
  return kernels;
}

}  // namespace kernlink
