#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/process.hpp"

namespace kernlink {

/// A library that is opened at run time and stays for the life of the process.
class SharedLibrary {
 public:
  /// Opens the first of `names` that loads. Throws DeviceError with the loader's reason for the first.
  explicit SharedLibrary(const std::vector<std::string>& names);

  /// Throws DeviceError if the library lacks it.
  void* symbol(const char* name) const;
  bool has(const char* name) const;
  std::filesystem::path path() const;

 private:
  void* handle_ = nullptr;
};

/// The absolute path of the file that holds this code.
std::filesystem::path own_library_path();

/// The name to open one of the system's libraries by: the copy that `scripts/wheel` bundles, where there is
/// one.
std::string bundled_or_system(const std::string& name);

/// The one `Functions`, a struct that imports from a library. Throws `E` with what to install if that is
/// absent.
template <class Functions, class E = DeviceError>
Functions& opened(std::string_view name, std::string_view package) {
  try {
    return immortal<Functions>();
  } catch (const DeviceError& error) {
    fail<E>("{} does not load ({}); install {}", name, error.what(), package);
  }
}

}  // namespace kernlink

#define KERNLINK_QUOTE(name) #name
/// Declares a member that points to a function of `library`. The name goes through the vendor's macros first,
/// which is how their headers pick a version of each symbol.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KERNLINK_IMPORT(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.symbol(KERNLINK_QUOTE(name)))
/// The same for the first version of a function, which older libraries have too, as `name`_v1.
#define KERNLINK_IMPORT_EARLIER(name) \
  decltype(&::name) name##_v1 = reinterpret_cast<decltype(&::name)>(library.symbol(#name))
// NOLINTEND(bugprone-macro-parentheses)
