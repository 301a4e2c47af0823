#include "base/memory_cap.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace kernlink {
namespace {

/// The least limit that `file` states in the control group `group` or in one above it.
std::int64_t least_limit(const std::string& mount, std::filesystem::path group, const char* file) {
  std::int64_t least = INT64_MAX;
  while (true) {
    // A group with no limit has the word "max" here.
    std::int64_t limit = 0;
    if (std::ifstream(std::filesystem::path(mount + group.string()) / file) >> limit)
      least = std::min(least, limit);
    if (!group.has_relative_path()) return least;
    group = group.parent_path();
  }
}

std::int64_t control_group_limit() {
  std::int64_t least = INT64_MAX;
  std::ifstream groups("/proc/self/cgroup");
  std::string id, controllers, path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    // Version 2 has one hierarchy, which names no controller.
    if (controllers.empty()) least = std::min(least, least_limit("/sys/fs/cgroup", path, "memory.max"));
    if (controllers == "memory")
      least = std::min(least, least_limit("/sys/fs/cgroup/memory", path, "memory.limit_in_bytes"));
  }
  return least;
}

std::int64_t resource_limit(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, INT64_MAX));
}

}  // namespace

std::int64_t physical_memory_bytes() {
  static const std::int64_t bytes = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return bytes;
}

std::int64_t usable_memory_bytes() {
  static const std::int64_t bytes = std::min({physical_memory_bytes(), control_group_limit(),
                                              resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)});
  return bytes;
}

}  // namespace kernlink
