#include "compile/includes.hpp"

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "compile/tokens.hpp"

namespace kernlink {

std::string source_text(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

Includes find_includes(std::string_view source, const std::vector<std::filesystem::path>& folders) {
  namespace fs = std::filesystem;
  Includes includes;
  std::string fingerprints;
  std::set<fs::path> seen;
  std::vector<fs::path> waiting;

  // Compilers differ in where they look first, so every candidate counts.
  const auto scan = [&](std::string_view text, std::vector<fs::path> places) {
    places.insert(places.end(), folders.begin(), folders.end());
    const std::vector<Token> tokens = tokenize(text);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const std::string_view word = tokens[index].text;
      if (word == "__has_include" || word == "include_next") includes.complete = false;
      if (word != "include" || text_at(tokens, index - 1) != "#") continue;
      includes.any = true;
      const std::string_view name = text_at(tokens, index + 1);
      if (name.size() < 2 || (name.front() != '"' && name.front() != '<')) {
        includes.complete = false;
        continue;
      }
      for (const fs::path& place : places) {
        const fs::path path = place / name.substr(1, name.size() - 2);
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
    const std::string text = read_file(path, max_source_bytes);
    includes.text += text + "\n";
    fingerprints += path.string() + '\n' + digest(text);
    scan(text, {path.parent_path()});
  }
  includes.digest = digest(fingerprints);
  return includes;
}

}  // namespace kernlink
