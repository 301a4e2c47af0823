#include "backends/cpu/diagnostics.hpp"

#include "base/text.hpp"
#include "device/stand_ins.hpp"

namespace kernlink::cpu {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool has(std::string_view text, std::string_view part) { return text.find(part) != nowhere; }

/// Whether `line` begins a message or its context, rather than quoting the source.
bool is_message(std::string_view line) {
  if (line.starts_with(' '))
    return trimmed(line).starts_with("from ") || trimmed(line).starts_with("inlined from ");
  return line.starts_with("In ") || has(line, ": In ") || has(line, ": At ") || has(line, "rror: ") ||
         has(line, "warning: ") || has(line, "note: ") || has(line, "required ") ||
         has(line, ": Assembler messages");
}

}  // namespace

std::string readable_log(std::string_view log, std::string_view folder) {
  std::string readable;
  bool hiding = false;
  for (const std::string_view line : split(log, '\n')) {
    if (is_message(line)) {
      hiding = has(line, folder) || line.starts_with(entry_file) || line.starts_with("<kernlink>") ||
               has(line, "<command-line>") || has(line, "<built-in>") || has(line, "__kl_cpu::Caller");
      // An error in our code comes from the way that the source uses it, and may be the only account of that.
      const std::size_t error = lowercase(line).find("error: ");
      if (hiding && error != nowhere && !has(readable, line.substr(error))) {
        readable.append(line.substr(error)).append("\n");
      }
    }
    if (!hiding) readable.append(line).append("\n");
  }
  return std::string(trimmed(readable));
}

std::string entry_error(std::string_view log) {
  constexpr std::string_view marker = " error: ";
  for (const std::string_view line : split(log, '\n')) {
    const std::size_t error = line.find(marker);
    if (error == nowhere) continue;
    return std::string(line.starts_with(entry_file) ? line.substr(error + marker.size()) : "");
  }
  return {};
}

std::string undefined_symbol(std::string_view log) {
  for (const std::string_view marker : {"undefined reference to ", "undefined symbol: ", "hidden symbol: "}) {
    const std::size_t start = log.find(marker);
    if (start == nowhere) continue;
    std::string_view name = log.substr(start + marker.size());
    name = name.substr(0, name.find('\n'));
    if (name.ends_with('\'')) name = name.substr(1, name.size() - 2);
    return std::string(name);
  }
  return {};
}

std::string note_on_unsupported(std::string_view log) {
  for (const std::string_view line : split(log, '\n')) {
    const std::string_view error = line.substr(std::min(line.find("error: "), line.size()));
    const auto in_error = [&](std::string_view part) { return has(error, part); };
    if (in_error("asm") || in_error("constraint") || in_error("inline assembly") ||
        line.starts_with("<inline asm>"))
      return "\nnote: the cpu device cannot run this inline PTX; docs/cpu.md lists what it can";
    if (const std::string_view feature = feature_that_cpu_lacks(error); !feature.empty())
      return "\nnote: the cpu device cannot run " + std::string(feature);
  }
  return {};
}

}  // namespace kernlink::cpu
