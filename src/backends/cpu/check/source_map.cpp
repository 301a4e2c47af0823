#include "backends/cpu/check/source_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

#include "backends/cpu/workspace.hpp"
#include "base/text.hpp"
#include "kernlink/detail/subprocess.hpp"

namespace kernlink::cpu {
namespace {

bool has_accepting_comment(std::string_view line) {
  return std::ranges::any_of(
      std::array{line.find("//"), line.rfind("//"), line.rfind("/*")}, [&](std::size_t start) {
        return start != line.npos && lowercase(trimmed(line.substr(start + 2))).starts_with("benign race");
      });
}

}  // namespace

SourceMap::SourceMap(const CompileRequest& request, std::string image) : image_(std::move(image)) {
  const auto add = [&](std::string_view text) {
    constexpr std::string_view directive = "#line 1 \"";
    std::string name = "<source>";
    if (const std::size_t start = text.find(directive); start != text.npos) {
      const std::size_t end = text.find('\n', start);
      std::istringstream(std::string(text.substr(start + directive.size() - 1, end - start))) >>
          std::quoted(name);
      text.remove_prefix(end + 1);
    }
    files_.emplace(name, text);
    int number = 0;
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      if (has_accepting_comment(line)) accepting_.push_back({name, number});
    }
  };
  add(request.source);
  for (const auto& [alias, text] : request.headers) add(text);
}

const std::vector<SourceMap::Line>& SourceMap::lines_of(std::uint64_t code) const {
  return lines_of(CallPath{{static_cast<std::uint32_t>(code)}});
}

const std::vector<SourceMap::Line>& SourceMap::lines_of(const CallPath& path) const {
  if (const auto found = known_.find(path); found != known_.end()) return found->second;
  std::vector<Line> lines;
  for (const std::uint32_t code : path.codes) {
    const std::vector<Line> outer = path.codes[1] == 0 ? look_up(code) : lines_of(code);
    lines.insert(lines.begin(), outer.begin(), outer.end());
  }
  return known_[path] = std::move(lines);
}

bool SourceMap::accepts_races(std::uint64_t code) const {
  if (!accepts_races()) return false;
  const std::vector<Line>& lines = lines_of(code);
  return std::ranges::find_first_of(lines, accepting_) != lines.end();
}

std::string_view SourceMap::text_of(const Line& line) const {
  const auto found = files_.find(line.file);
  if (found == files_.end()) return {};
  const std::vector<std::string_view> lines = split(found->second, '\n');
  return line.number >= 1 && line.number <= std::ssize(lines) ? lines[line.number - 1] : "";
}

std::vector<SourceMap::Line> SourceMap::look_up(std::uint64_t code) const {
  if (code == 0) return {};
  const Workspace workspace(false);
  const detail::Outcome outcome = detail::run_program(
      {"addr2line", "-i", "-e", workspace.write("kernel.so", image_), fmt::format("{:#x}", code - 1)});
  std::vector<Line> lines;
  for (const std::string_view text : split(outcome.output, '\n')) {
    // It puts the compiler's folder before a relative name.
    const std::string_view path = text.substr(0, text.rfind(':'));
    Line line{"", 0};
    for (const auto& [name, contents] : files_) {
      if ((path == name || path.ends_with("/" + name)) && name.size() > line.file.size()) line.file = name;
    }
    if (line.file.empty() || path == text) continue;
    line.number = leading_number(text.substr(path.size() + 1), line.number);
    lines.insert(lines.begin(), std::move(line));
  }
  return lines;
}

std::string SourceMap::array_at(std::string_view file, unsigned line, unsigned column) const {
  const std::string_view text = text_of({std::string(file), static_cast<int>(line)});
  if (column - 1 >= text.size()) return {};
  // GCC points at a subscript's closing bracket, and Clang at the array.
  std::size_t end = column;
  while (end > 0 && text[end - 1] == ']') {
    for (int depth = 0; end > 0;) {
      --end;
      depth += int{text[end] == ']'} - int{text[end] == '['};
      if (depth == 0) break;
    }
  }
  while (end < text.size() && is_name_character(text[end])) ++end;
  std::size_t start = end;
  while (start > 0 && is_name_character(text[start - 1])) --start;
  return std::string(text.substr(end).starts_with('[') ? text.substr(start, end - start) : "");
}

}  // namespace kernlink::cpu
