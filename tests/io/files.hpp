#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "support/support.hpp"

/// A test with a folder of its own.
class FileTest : public testing::Test {
 protected:
  kl::HostArray read_bytes(std::string_view name, std::string_view bytes) const {
    return kl::read_host(folder.write(name, bytes));
  }
  std::string written(std::string_view name, const kl::HostView& data,
                      const kl::WriteOptions& options = {}) const {
    kl::write(folder / name, data, options);
    return contents(name);
  }
  kl::HostArray round_trip(std::string_view name, const kl::HostView& data,
                           const kl::WriteOptions& options = {}) const {
    kl::write(folder / name, data, options);
    return kl::read_host(folder / name);
  }
  std::string contents(std::string_view name) const { return kl::read_file(folder / name, 1 << 30); }

  support::TemporaryFolder folder;
};

inline std::string bytes_of(const kl::HostView& data) {
  return {static_cast<const char*>(data.data()), static_cast<std::size_t>(data.nbytes())};
}

/// The same random bytes for the same type and shape.
inline kl::HostArray noise(kl::DType type, kl::Shape shape) {
  kl::HostArray array(type, std::move(shape));
  std::mt19937 random(1);
  auto* bytes = static_cast<std::uint8_t*>(array.data());
  const unsigned mask = type == kl::bool_ ? 1 : 255;
  for (std::int64_t index = 0; index < array.nbytes(); ++index) bytes[index] = random() & mask;
  return array;
}

inline std::string big_endian(std::uint32_t value, int size) {
  std::string bytes;
  for (int shift = 8 * size - 8; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}
