#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "base/error.hpp"

namespace kernlink {

SharedLibrary::SharedLibrary(const std::vector<std::string>& names) {
  std::string reason;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (reason.empty()) reason = dlerror();
  }
  throw DeviceError(reason);
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail<DeviceError>("{} is too old: it lacks {}", path().string(), name);
  return address;
}

bool SharedLibrary::has(const char* name) const { return dlsym(handle_, name) != nullptr; }

std::filesystem::path SharedLibrary::path() const {
  link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &map);
  return std::filesystem::weakly_canonical(map->l_name);
}

std::filesystem::path own_library_path() {
  static const std::filesystem::path path = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&own_library_path), &library);
    return std::filesystem::absolute(library.dli_fname).lexically_normal();
  }();
  return path;
}

std::string bundled_or_system(const std::string& name) {
  const std::filesystem::path bundled = own_library_path().replace_filename("bundled") / ("open-" + name);
  std::error_code ignored;
  return exists(bundled, ignored) ? bundled.string() : name;
}

}  // namespace kernlink
