#pragma once

#include <memory>
#include <string>

#include "device/backend.hpp"

namespace kernlink::cuda {

/// NVRTC, which needs neither a GPU nor a driver.
class Compiler {
 public:
  /// Opens the newest NVRTC whose code a driver of CUDA `newest_major` can load. Throws DeviceError.
  explicit Compiler(int newest_major);
  ~Compiler();

  /// "NVRTC 13.0".
  const std::string& name() const { return name_; }
  std::string identity() const;
  /// `architecture` is 90 for compute capability 9.0.
  Binary compile(const CompileRequest& request, int architecture) const;

 private:
  struct Nvrtc;
  std::unique_ptr<const Nvrtc> nvrtc_;
  std::string name_;
};

}  // namespace kernlink::cuda
