#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernlink/kernlink.hpp"

namespace kl = kernlink;

namespace support {

/// A file or folder under KERNLINK_TEST_DATA, or none where that is absent.
std::optional<std::filesystem::path> test_data(const std::filesystem::path& relative);

/// A fresh folder that goes with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  /// Writes a file, and the folders above it, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

/// Whether `call` throws `E` with each of `words` in its message.
template <class E, class Call>
testing::AssertionResult throws(const Call& call, std::initializer_list<std::string_view> words) {
  try {
    call();
  } catch (const E& error) {
    for (const std::string_view word : words) {
      if (std::string_view(error.what()).find(word) == std::string_view::npos) {
        return testing::AssertionFailure() << "`" << word << "` is not in the message: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  } catch (const std::exception& error) {
    return testing::AssertionFailure() << "it throws another type, with the message: " << error.what();
  }
  return testing::AssertionFailure() << "it throws nothing";
}

}  // namespace support

/// EXPECT_ERROR(kl::ArgumentError, statement, "words", "in the message").
#define EXPECT_ERROR(E, statement, ...) \
  EXPECT_TRUE(support::throws<E>([&] { (void)(statement); }, {__VA_ARGS__}))
