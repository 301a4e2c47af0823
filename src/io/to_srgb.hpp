#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace kernlink::io {

/// Whether `profile` is an ICC profile of this colour space, such as "RGB ", "GRAY" or "CMYK".
inline bool is_profile_of(std::string_view profile, std::string_view space) {
  return profile.size() >= 128 && profile.substr(16, 4) == space;
}

/// Converts 16-bit pixels of another colour space to sRGB. These throw FileError if they need Little CMS and
/// it is absent.
class ToSrgb {
 public:
  /// L from 0 to 100, and a and b from -128 to 127, each spread over all 16 bits.
  static ToSrgb from_lab();
  /// Four inks, where 0 is none. With no usable profile, red is (1 - cyan)(1 - black), and so on.
  static ToSrgb from_cmyk(std::string_view profile);

  void apply(const std::uint16_t* pixels, std::uint16_t* rgb, std::int64_t count) const;

 private:
  /// Null for inks with no profile.
  std::shared_ptr<void> transform_;
};

}  // namespace kernlink::io
