#pragma once

#include <cstdint>
#include <string_view>

namespace kernlink::cpu {

/// A shared object loaded from memory, with its own global variables. Throws DeviceError if it cannot be.
class SharedObject {
 public:
  explicit SharedObject(std::string_view image);
  SharedObject(const SharedObject&) = delete;
  SharedObject& operator=(const SharedObject&) = delete;
  ~SharedObject();

  /// What is added to a symbol's value to give its address.
  std::uintptr_t base() const { return base_; }

 private:
  void* handle_;
  std::uintptr_t base_;
};

}  // namespace kernlink::cpu
