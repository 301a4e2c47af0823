#include "backends/host/fft.hpp"

#include "base/settings.hpp"

namespace kernlink::host {

std::string fft_provider() { return "DUCC " KERNLINK_DUCC_VERSION; }

std::unique_ptr<FftPlan> plan_fft(const FftShape& shape) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && !settings::emulates("no-avx2-fft"))
    return avx2::plan_fft(shape);
#endif
  return baseline::plan_fft(shape);
}

}  // namespace kernlink::host
