// libFuzzer's entry. The first letter of an input picks a parser, which may refuse the rest, but only by an
// Error.
#include <sys/mman.h>
#include <unistd.h>

#include "../../cli/dates.hpp"
#include "../../cli/literals.hpp"
#include "compile/device_code.hpp"
#include "compile/outline.hpp"
#include "compile/prebuilt.hpp"
#include "io/formats.hpp"
#include "kernlink/detail/csv.hpp"
#include "kernlink/detail/formula.hpp"
#include "kernlink/kernlink.hpp"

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
