#include "device/fault_log.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernlink {

void FaultLog::add_suspect(const std::string& kernel, std::uint64_t& seen) {
  constexpr std::size_t most = 32;
  const Lock lock(mutex_);
  seen = round_;
  std::erase_if(suspects_, [&](const Suspect& suspect) { return suspect.kernel == kernel; });
  if (suspects_.size() == most) suspects_.erase(suspects_.begin());
  suspects_.push_back({kernel, seen});
}

void FaultLog::acquit(std::uint64_t round) {
  const Lock lock(mutex_);
  std::erase_if(suspects_, [&](const Suspect& suspect) { return suspect.round <= round; });
}

void FaultLog::raise(std::string_view device, std::string_view cause) {
  const Lock lock(mutex_);
  if (!faulted_.exchange(true)) {
    std::vector<std::string> names;
    names.reserve(suspects_.size());
    for (const Suspect& suspect : suspects_) names.push_back("`" + suspect.kernel + "`");
    const std::string where = names.empty() ? ""
                              : names.size() == 1
                                  ? " in the kernel " + names.front()
                                  : " in one of the kernels " + join(names, ", ") +
                                        " (KERNLINK_TRACE=1 waits after each, and so tells which)";
    message_ = fmt::format(
        "{} failed{}: {}. It cannot be used again in this process; arrays that are current on the host can "
        "still "
        "be read",
        device, where, cause);
  }
  throw DeviceError(message_);
}

}  // namespace kernlink
