#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kernlink {

/// A library that is opened at run time and stays for the life of the process.
class SharedLibrary {
 public:
  /// Opens the first of `names` that loads. Throws DeviceError with the loader's reason for the first.
  explicit SharedLibrary(const std::vector<std::string>& names);

  /// Throws DeviceError if the library lacks it.
  void* symbol(const char* name) const;
  std::filesystem::path path() const;

 private:
  void* handle_ = nullptr;
};

}  // namespace kernlink

#define KERNLINK_QUOTE(name) #name
/// Declares a member that points to a function of `library`. The name goes through the vendor's macros first,
/// which is how their headers pick a version of each symbol.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KERNLINK_IMPORT(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.symbol(KERNLINK_QUOTE(name)))
// NOLINTEND(bugprone-macro-parentheses)
