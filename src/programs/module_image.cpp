#include "programs/module_image.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstring>
#include <span>

namespace kernlink::programs {
namespace {

/// Two hexadecimal digits for each byte follow, and then a full stop.
constexpr std::string_view heading = "// A module for Kernlink's cpu device.\n";

}  // namespace

std::string module_image(std::string_view library) {
  const std::span bytes(reinterpret_cast<const unsigned char*>(library.data()), library.size());
  return fmt::format("{}{:02x}.\n", heading, fmt::join(bytes, ""));
}

std::optional<std::string> library_in_image(const char* image) {
  if (std::strncmp(image, heading.data(), heading.size()) != 0) return {};
  std::string library;
  for (const char* digits = image + heading.size(); *digits != '.'; digits += 2) {
    unsigned char byte = 0;
    if (*digits == 0 || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return {};
    library += static_cast<char>(byte);
  }
  return library;
}

}  // namespace kernlink::programs
