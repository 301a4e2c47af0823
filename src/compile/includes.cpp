#include "compile/includes.hpp"

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "compile/continuations.hpp"

namespace kernlink {
namespace {

/// The strings in directives, and their runs of unspaced tokens such as `dir/name.h`, that end as the names
/// of sources do.
std::vector<std::string_view> header_names_in_directives(const std::vector<Token>& tokens) {
  std::vector<std::string_view> names;
  std::string_view run;
  for (const Token& token : tokens) {
    if (!token.in_directive) continue;
    const bool is_part_of_path = is_name_character(token.text.front()) || among(token.text, ". / -");
    if (!is_part_of_path) {
      run = {};
    } else if (run.data() + run.size() == token.text.data()) {
      run = {run.data(), run.size() + token.text.size()};
    } else {
      run = token.text;
    }
    const std::string_view name =
        token.text.starts_with('"') ? token.text.substr(1, token.text.size() - 2) : run;
    const std::size_t dot = name.rfind('.');
    if (dot != name.npos &&
        among(lowercase(name.substr(dot + 1)), "h hh hpp hxx cuh clh cu cl c cpp inc inl def"))
      names.push_back(name);
  }
  return names;
}

}  // namespace

SourceText source_text(std::string text, std::string_view file) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  const std::vector<std::size_t> positions = false_backslashes(text, file);
  for (const std::size_t position : positions) text[position] = '_';
  std::string first = positions.empty() ? "" : place_in(text, positions.front(), file);
  return {std::move(text), std::move(first)};
}

SourceText read_header(const std::filesystem::path& path) {
  return source_text(read_file(path, max_source_bytes), path.string());
}

std::vector<IncludeDirective> include_directives(const std::vector<Token>& tokens) {
  std::vector<IncludeDirective> directives;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (tokens[at].text != "include" || tokens[at - 1].text != "#") continue;
    const std::string_view operand = tokens[at + 1].text;
    const bool spelled = operand.size() > 2 && (operand.front() == '"' || operand.front() == '<');
    directives.push_back({{tokens[at].text.data(), operand.data() + operand.size()},
                          operand,
                          spelled ? operand.substr(1, operand.size() - 2) : std::string_view()});
  }
  return directives;
}

Includes find_includes(std::string_view source, const std::vector<std::filesystem::path>& folders,
                       HeaderNames names) {
  namespace fs = std::filesystem;
  Includes includes;
  std::string fingerprints;
  std::set<fs::path> seen;
  std::vector<fs::path> waiting;

  // Compilers differ in where they look first, so every candidate counts.
  const auto scan = [&](std::string_view text, std::vector<fs::path> places) {
    places.insert(places.end(), folders.begin(), folders.end());
    const std::vector<Token> tokens = tokenize(text);
    for (const Token& token : tokens) {
      if (token.text == "__has_include" || token.text == "include_next") includes.complete = false;
    }
    std::vector<std::string_view> wanted;
    if (names == HeaderNames::in_all_directives) wanted = header_names_in_directives(tokens);
    for (const IncludeDirective& directive : include_directives(tokens)) {
      includes.any = true;
      if (directive.name.empty()) {
        includes.complete = false;
      } else {
        wanted.push_back(directive.name);
      }
    }
    for (const std::string_view name : wanted) {
      for (const fs::path& place : places) {
        const fs::path path = place / name;
        std::error_code ignored;
        if (fs::is_regular_file(path, ignored) && seen.insert(fs::canonical(path, ignored)).second) {
          waiting.push_back(path);
        }
      }
    }
  };

  scan(source, {});
  while (!waiting.empty()) {
    const fs::path path = waiting.back();
    waiting.pop_back();
    const auto [text, false_backslash] = read_header(path);
    if (includes.false_backslash.empty()) includes.false_backslash = false_backslash;
    includes.text += text + "\n";
    fingerprints += path.string() + '\n' + digest(text);
    scan(text, {path.parent_path()});
  }
  includes.digest = digest(fingerprints);
  return includes;
}

}  // namespace kernlink
