#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/process.hpp"
#include "programs/runtime/api.hpp"

namespace kernlink::runtime {

/// The objects of one type that a program has made and not destroyed, by their handles. One that is not among
/// them is a Refusal with the code `otherwise`.
template <class T, cudaError_t otherwise = cudaErrorInvalidResourceHandle>
class Handles {
 public:
  /// The handle is the object's address, unless one is given.
  static T* add(std::shared_ptr<T> object, const void* handle = nullptr) {
    const std::lock_guard lock(all().mutex_);
    if (handle == nullptr) handle = object.get();
    return (all().objects_[handle] = std::move(object)).get();
  }
  static T& at(const void* handle) {
    const std::lock_guard lock(all().mutex_);
    const auto found = all().objects_.find(handle);
    require(found != all().objects_.end(), otherwise);
    return *found->second;
  }
  static void erase(const void* handle) { require(erase_if_there(handle), otherwise); }
  static bool erase_if_there(const void* handle) {
    std::unique_lock lock(all().mutex_);
    const auto entry = all().objects_.extract(handle);
    // The object's destructor may erase others.
    lock.unlock();
    return !entry.empty();
  }

 private:
  static Handles& all() { return immortal<Handles>(); }

  std::mutex mutex_;
  std::map<const void*, std::shared_ptr<T>> objects_;
};

}  // namespace kernlink::runtime
