#include "backends/opencl/pocl_cache.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>

#include "base/settings.hpp"

namespace kernlink::opencl {
namespace {

namespace fs = std::filesystem;

constexpr const char* cache_variable = "POCL_CACHE_DIR";

/// Whether `folder` exists or can be made, can be written, and lets the programs in it run.
bool can_hold_programs(const fs::path& folder) {
  std::error_code ignored;
  fs::path nearest = fs::absolute(folder, ignored);
  while (!fs::exists(fs::symlink_status(nearest, ignored)) && nearest.has_relative_path())
    nearest = nearest.parent_path();
  // Permissions do not tell: they allow root anything, even in /proc.
  std::string trial = nearest / ".kernlink-XXXXXX";
  if (mkdtemp(trial.data()) == nullptr) return false;
  rmdir(trial.c_str());
  struct statvfs mount{};
  return statvfs(nearest.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) == 0;
}

/// Code is loaded from it, so one that somebody else made, or can write to, will not do.
bool make_private_folder(const fs::path& folder) {
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

PoclCache choose_cache() {
  const auto refusal = [](const fs::path& folder) {
    return fmt::format(
        "PoCL cannot keep its programs in {}; set {} to a folder that can be written and allows execution",
        folder.string(), cache_variable);
  };
  if (const auto own = settings::variable(cache_variable)) {
    if (can_hold_programs(*own)) return {*own};
    return {.folder = *own, .problem = refusal(*own)};
  }
  if (const auto caches = settings::user_caches()) {
    const fs::path usual = *caches / "pocl";
    // PoCL takes an empty setting for the name of a folder.
    if (can_hold_programs(usual / "kcache")) return {usual, std::getenv(cache_variable) != nullptr};
  }
  std::error_code ignored;
  const fs::path substitute = fs::absolute(settings::variable("TMPDIR").value_or("/tmp"), ignored) /
                              fmt::format("kernlink-pocl-{}", geteuid());
  if (make_private_folder(substitute) && can_hold_programs(substitute)) return {substitute, true};
  return {.folder = substitute, .problem = refusal("the home folder or in " + substitute.string())};
}

}  // namespace

const PoclCache& pocl_cache() {
  static const auto* const cache = new PoclCache(choose_cache());
  return *cache;
}

PoclCacheSetting::PoclCacheSetting() {
  if (pocl_cache().is_substitute) setenv(cache_variable, pocl_cache().folder.c_str(), 1);
}

PoclCacheSetting::~PoclCacheSetting() {
  if (pocl_cache().is_substitute) unsetenv(cache_variable);
}

}  // namespace kernlink::opencl
