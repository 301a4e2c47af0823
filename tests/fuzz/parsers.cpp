// libFuzzer's entry. The first letter of an input picks a parser, which may refuse the rest, but only by an
// Error.
#include <sys/mman.h>
#include <unistd.h>

#include "../../cli/dates.hpp"
#include "../../cli/literals.hpp"
#include "backends/cpu/ptx/statements.hpp"
#include "base/text.hpp"
#include "compile/device_code.hpp"
#include "compile/outline.hpp"
#include "compile/prebuilt.hpp"
#include "io/formats.hpp"
#include "kernlink/detail/csv.hpp"
#include "kernlink/detail/formula.hpp"
#include "kernlink/kernlink.hpp"
#include "programs/command_line.hpp"
#include "programs/indirect_calls.hpp"
#include "programs/rewriting.hpp"

namespace {

std::filesystem::path file_of(std::string_view contents) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, contents.data(), contents.size(), 0) != std::ssize(contents))
    std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

void read_values(std::string_view text) {
  cli::parse_number(text);
  cli::parse_extents(text);
  cli::parse_range(text);
  cli::parse_list(text);
}

void read_cell(std::string_view text) {
  kl::detail::NumberStyle numbers{.doubts_points = true};
  cli::DateStyle dates;
  numbers.learn(text), dates.learn(text);
  numbers.read(text), dates.read(text);
}

void scan_source(std::string_view text) {
  const std::vector<kl::Token> tokens = kl::tokenize(text);
  const kl::Outline outline = kl::outline_of(tokens);
  kl::uses_without_declaring(tokens, "mint");
  kl::declares_reference(tokens, "texture");
  // An include would read this machine's files.
  if (outline.kernels.empty() || text.find('/') != text.npos) return;
  kl::ProgramSource source;
  source.request.entry = outline.kernels[0].name;
  kl::add_device_code(
      source, {.name = "input.cu", .text = std::string(text)},
      [](std::string_view name) { return name.size() % 2 == 0; }, true);
}

void rewrite_program(std::string_view text) {
  namespace programs = kl::programs;
  const bool is_indirect = programs::may_call_indirectly(programs::Words(text));
  for (const programs::Pass pass : {programs::Pass::host, programs::Pass::device}) {
    programs::rewritten(text, {.pass = pass,
                               .id = "input",
                               .is_relocatable = text.size() % 2 == 0,
                               .is_for_debugger = text.size() % 3 == 0,
                               .may_call_indirectly = is_indirect,
                               .is_module = text.size() % 5 == 0});
  }
}

void read_nvcc_options(std::string_view text) {
  // An options file would be one of this machine's.
  if (text.find('/') != text.npos) return;
  const std::vector<std::string_view> words = kl::split(text, ' ');
  kl::programs::job_from(std::vector<std::string>(words.begin(), words.end()));
}

/// A TIFF of four pages of one pixel, whose description is `text`.
std::string tiff_described_as(std::string_view text) {
  std::string file("II*\0\x08\0\0\0", 8);
  const auto append = [&](auto number) {
    file.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  constexpr std::uint32_t pages = 4, tags = 8, page_bytes = 2 + 12 * tags + 4, data = 8 + pages * page_bytes;
  const std::uint32_t text_bytes = std::max<std::size_t>(text.size() + 1, 5);
  for (std::uint32_t page = 0; page < pages; ++page) {
    append(std::uint16_t{tags});
    // Each tag's number, type, count and value.
    const std::uint32_t entries[tags][4] = {{256, 4, 1, 1},           {257, 4, 1, 1},
                                            {258, 3, 1, 8},           {259, 3, 1, 1},
                                            {262, 3, 1, 1},           {270, 2, text_bytes, data + pages},
                                            {273, 4, 1, data + page}, {279, 4, 1, 1}};
    for (const auto& [tag, type, count, value] : entries)
      append(tag | type << 16), append(count), append(value);
    append(page + 1 < pages ? 8 + (page + 1) * page_bytes : 0);
  }
  file.append("abcd").append(text);
  file.resize(data + pages + text_bytes);
  return file;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
  static const kl::Array floats = kl::load({1.0F, 2.0F}), integers = kl::load({3});
  try {
    switch (data[0]) {
      case 'e':
        kl::detail::parse_formula(text, [](auto area, auto /*member*/) { return area == "image"; });
        break;
      // A formula this short is too small a graph to be computed in part, which would compile a kernel.
      case 'f': kl::map(text.substr(0, 48), {{"a", floats}, {"b", integers}}); break;
      case 'n':
      case 'p':
        // Other signatures would lead into other libraries' decoders.
        if (text.starts_with('P') || text.starts_with("\x93NUMPY")) kl::read_host(file_of(text));
        break;
      case 'c': kl::io::read_csv(kl::io::InputFile(file_of(text))); break;
      case 'v': read_values(text); break;
      case 'd': read_cell(text); break;
      case 'k': scan_source(text); break;
      case 'r': rewrite_program(text); break;
      case 'a': kl::cpu::with_ptx_translated(text); break;
      case 'o': read_nvcc_options(text); break;
      case 't': kl::read_host(file_of(tiff_described_as(text))); break;
      case 'x':
        if (kl::is_prebuilt(text)) kl::kernels_in(text, "input");
        break;
      default: return -1;
    }
  } catch (const kl::Error&) {
    // Bad input is refused.
  }
  return 0;
}
