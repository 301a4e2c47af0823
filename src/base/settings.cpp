#include "base/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"

namespace kernlink::settings {
namespace {

bool is_on(const char* name) {
  const std::string value = lowercase(variable(name).value_or("0"));
  return value != "0" && value != "off" && value != "false" && value != "no";
}

}  // namespace

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return {};
  return value;
}

std::optional<std::filesystem::path> user_caches() {
  if (const auto caches = variable("XDG_CACHE_HOME")) return *caches;
  if (const auto home = variable("HOME")) return std::filesystem::path(*home) / ".cache";
  return {};
}

std::optional<std::filesystem::path> cache_directory() {
  if (const auto own = variable("KERNLINK_CACHE_DIR")) return *own;
  if (const auto caches = user_caches()) return *caches / "kernlink";
  return {};
}

std::optional<std::int64_t> memory_limit() {
  const auto text = variable("KERNLINK_MEMORY_LIMIT");
  if (!text) return {};
  const auto bytes = parse_bytes(*text);
  if (!bytes) fail("KERNLINK_MEMORY_LIMIT is `{}`, which is not a size such as 512MiB or 2GB", *text);
  return bytes;
}

bool trace() {
  static const bool on = is_on("KERNLINK_TRACE");
  return on;
}

bool shows_stages() {
  static const bool on = is_on("KERNLINK_STAGES");
  return on;
}

bool shows_accesses() {
  static const bool on = is_on("KERNLINK_ACCESSES");
  return on;
}

bool check() {
  static const bool on = is_on("KERNLINK_CHECK");
  return on;
}

bool emulates(std::string_view trait) {
  const std::string traits = variable("KERNLINK_EMULATE").value_or("");
  return std::ranges::count(split(traits, ','), trait) > 0;
}

std::optional<std::int64_t> parse_bytes(std::string_view text) {
  text = trimmed(text);
  double amount = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  if (error != std::errc()) return {};
  const std::string unit = lowercase(trimmed(text.substr(end - text.data())));
  if (!unit.empty() && unit != "b") {
    const std::size_t power = std::string_view("kmgt").find(unit.front());
    const std::string rest = unit.substr(1);
    if (power == std::string_view::npos || !(rest.empty() || rest == "ib" || rest == "b")) return {};
    amount *= std::pow(rest == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
  }
  if (!(amount >= 1 && amount <= static_cast<double>(max_bytes))) return {};
  return static_cast<std::int64_t>(amount);
}

}  // namespace kernlink::settings
