#include "backends/opencl/fft.hpp"

#include "backends/host/fft.hpp"
#include "backends/opencl/mapping.hpp"
#include "base/settings.hpp"
#include "base/shape.hpp"

namespace kernlink::opencl {
namespace {

class MappedPlan final : public FftPlan {
 public:
  MappedPlan(Queue& queue, const FftShape& shape)
      : queue_(queue),
        host_(host::plan_fft(shape)),
        bytes_(element_count(shape.extents) * shape.batch * shape.dtype.size()) {}

  void run(Address /*in*/, Address data, Address /*work*/, bool inverse) override {
    const Mapping mapping(queue_, data, bytes_, true);
    host_->run(mapping.address(), mapping.address(), 0, inverse);
  }

 private:
  Queue& queue_;
  const std::unique_ptr<FftPlan> host_;
  const std::int64_t bytes_;
};

bool uses_vkfft(const DeviceInfo& device) { return device.gpu || settings::emulates("vkfft"); }

}  // namespace

std::string fft_provider(const DeviceInfo& device) {
  return uses_vkfft(device) ? vkfft_version() : host::fft_provider();
}

std::unique_ptr<FftPlan> plan_fft(Queue& queue, const DeviceInfo& device, const FftShape& shape) {
  if (uses_vkfft(device)) return plan_vkfft(queue, shape);
  return std::make_unique<MappedPlan>(queue, shape);
}

}  // namespace kernlink::opencl
