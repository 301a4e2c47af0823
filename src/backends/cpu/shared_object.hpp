#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/descriptor.hpp"

namespace kernlink::cpu {

/// A shared object loaded from memory, with its own global variables. Throws DeviceError if it cannot be.
class SharedObject {
 public:
  /// A debugger may read the image's file at any time, so `for_debugger` keeps that open.
  SharedObject(std::string_view image, bool for_debugger);
  SharedObject(const SharedObject&) = delete;
  SharedObject& operator=(const SharedObject&) = delete;
  ~SharedObject();

  /// What is added to a symbol's value to give its address.
  std::uintptr_t base() const { return base_; }

 private:
  std::optional<Descriptor> file_;
  void* handle_;
  std::uintptr_t base_;
};

}  // namespace kernlink::cpu
