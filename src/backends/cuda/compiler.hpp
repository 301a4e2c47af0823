#pragma once

#include <memory>
#include <string>

#include "backends/cuda/toolkit.hpp"
#include "device/backend.hpp"

namespace kernlink::cuda {

/// NVRTC, which needs neither a GPU nor a driver.
class Compiler final : public CrossCompiler {
 public:
  /// Of the installed NVRTCs that the driver allows, opens the newest that serves the most cards. Throws
  /// DeviceError.
  explicit Compiler(const Machine& machine);
  ~Compiler() override;

  /// "NVRTC 13.0".
  const std::string& name() const { return name_; }
  int major_version() const;
  std::string identity() const;
  /// Throws DeviceError, with what to install, unless it can compile for this card.
  void require_target(int architecture) const;
  /// `architecture` is 90 for compute capability 9.0. It gives the PTX too, where `ptx` is not null.
  Binary compile(const CompileRequest& request, int architecture, std::string* ptx = nullptr) const;
  bool has_header(std::string_view name) const override;
  CompiledKernel compile_for(const CompileRequest& request, const std::string& architecture) const override;

 private:
  struct Nvrtc;
  std::unique_ptr<const Nvrtc> nvrtc_;
  std::string name_;
  HeaderFiles stand_ins_;
};

}  // namespace kernlink::cuda
