#include "support/support.hpp"

#include <cstdlib>
#include <fstream>

namespace support {

std::optional<std::filesystem::path> test_data(const std::filesystem::path& relative) {
  const char* root = std::getenv("KERNLINK_TEST_DATA");
  auto path = std::filesystem::absolute(root != nullptr ? root : "../shared/data") / relative;
  if (!std::filesystem::exists(path)) return {};
  return path;
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "kernlink-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryFolder::write(const std::filesystem::path& name,
                                             std::string_view contents) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

}  // namespace support
