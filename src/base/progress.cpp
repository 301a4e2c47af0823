#include "base/progress.hpp"

#include <memory>

#include "base/process.hpp"
#include "kernlink/device.hpp"

namespace kernlink {
namespace {

struct Listener {
  Mutex mutex;
  std::shared_ptr<const std::function<void(const Progress&)>> callback;
};

}  // namespace

void set_progress_callback(std::function<void(const Progress&)> callback) {
  auto other = std::make_shared<const std::function<void(const Progress&)>>(std::move(callback));
  const Lock lock(immortal<Listener>().mutex);
  other.swap(immortal<Listener>().callback);
}

void report_progress(std::string_view operation, std::int64_t done, std::int64_t total) {
  if (total < 2) return;
  Lock lock(immortal<Listener>().mutex);
  const auto callback = immortal<Listener>().callback;
  lock.unlock();
  if (callback && *callback) (*callback)({operation, done, total});
}

}  // namespace kernlink
