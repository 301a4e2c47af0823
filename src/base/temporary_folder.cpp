#include "base/temporary_folder.hpp"

#include <cstdlib>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/settings.hpp"

namespace kernlink {

TemporaryFolder::TemporaryFolder() {
  const std::filesystem::path parent = settings::variable("TMPDIR").value_or("/tmp");
  std::string pattern = absolute(parent) / "kernlink-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    const int code = errno;
    fail_system(fmt::format("make a folder for the compiler in {} (TMPDIR names another)", parent.string()),
                code);
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace kernlink
