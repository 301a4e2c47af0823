#include "backends/opencl/build_log.hpp"

#include <fmt/core.h>

#include <charconv>
#include <iomanip>
#include <map>
#include <sstream>

#include "base/text.hpp"

namespace kernlink::opencl {
namespace {

constexpr std::string_view unnamed = "<kernel>:";

struct Place {
  std::string file;
  long line;
};

/// What each line after a directive is called, by its number in `source`.
std::map<long, Place> renumberings(std::string_view source) {
  Place place{"<kernel>", 1};
  std::map<long, Place> places{{0, {place.file, 0}}};
  long number = 1;
  for (const std::string_view line : split(source, '\n')) {
    ++number;
    if (!line.starts_with("#line ")) continue;
    std::istringstream words{std::string(line.substr(6))};
    if (!(words >> place.line)) continue;
    if (std::string file; words >> std::quoted(file)) place.file = file;
    places[number] = place;
  }
  return places;
}

}  // namespace

std::string with_source_lines(std::string_view log, std::string_view source) {
  if (log.find(unnamed) == log.npos) return std::string(log);
  const std::map<long, Place> places = renumberings(source);
  std::string result;
  for (std::size_t at = 0; (at = log.find(unnamed)) != log.npos;) {
    result += log.substr(0, at);
    log.remove_prefix(at + unnamed.size());
    unsigned line = 0;
    const char* end = std::from_chars(log.data(), log.data() + log.size(), line).ptr;
    const auto& [start, place] = *std::prev(places.upper_bound(line));
    result += line == 0 ? std::string(unnamed) : fmt::format("{}:{}", place.file, place.line + line - start);
    log.remove_prefix(end - log.data());
  }
  return result += log;
}

}  // namespace kernlink::opencl
