#include "backends/cuda/fft.hpp"

#include "backends/cuda/toolkit.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"

// cuFFT's own header comes only with its library of some 200 MB, which a build does not need.
extern "C" {
int cufftGetVersion(int* version);
int cufftCreate(int* plan);
int cufftDestroy(int plan);
int cufftSetAutoAllocation(int plan, int automatic);
int cufftMakePlanMany64(int plan, int rank, long long* extents, long long* in_layout, long long in_stride,
                        long long in_distance, long long* out_layout, long long out_stride,
                        long long out_distance, int type, long long batch, std::size_t* work_bytes);
int cufftSetWorkArea(int plan, CUdeviceptr work);
int cufftSetStream(int plan, CUstream stream);
int cufftExecC2C(int plan, CUdeviceptr in, CUdeviceptr out, int sign);
int cufftExecR2C(int plan, CUdeviceptr in, CUdeviceptr out);
int cufftExecD2Z(int plan, CUdeviceptr in, CUdeviceptr out);
int cufftExecZ2Z(int plan, CUdeviceptr in, CUdeviceptr out, int sign);
}

namespace kernlink::cuda {
namespace {

struct Cufft {
  static constexpr int single_complex = 0x29, double_complex = 0x69, single_real = 0x2a, double_real = 0x6a,
                       allocation_failed = 2;
  SharedLibrary library{library_paths(Library::cufft)};

  KERNLINK_IMPORT(cufftGetVersion);
  KERNLINK_IMPORT(cufftCreate);
  KERNLINK_IMPORT(cufftDestroy);
  KERNLINK_IMPORT(cufftSetAutoAllocation);
  KERNLINK_IMPORT(cufftMakePlanMany64);
  KERNLINK_IMPORT(cufftSetWorkArea);
  KERNLINK_IMPORT(cufftSetStream);
  KERNLINK_IMPORT(cufftExecC2C);
  KERNLINK_IMPORT(cufftExecZ2Z);
  KERNLINK_IMPORT(cufftExecR2C);
  KERNLINK_IMPORT(cufftExecD2Z);
};

const Cufft& cufft() {
  static const std::string& advice = *new std::string(toolkit_advice());
  return opened<Cufft>("cuFFT", advice);
}

void check_cufft(int status) {
  if (status == Cufft::allocation_failed) fail<OutOfMemory>("cuFFT has no room for its plan");
  if (status != 0) fail<DeviceError>("cuFFT failed with status {}", status);
}

class CufftPlan final : public FftPlan {
 public:
  explicit CufftPlan(Queue& queue) : queue_(queue) { check_cufft(cufft().cufftCreate(&plan_)); }
  ~CufftPlan() override {
    queue_.quietly([&] { cufft().cufftDestroy(plan_); });
  }

  void prepare(const FftShape& shape) {
    wide_ = shape.dtype == complex128 || shape.dtype == float64;
    is_real_ = !shape.dtype.is_complex();
    int type = wide_ ? Cufft::double_complex : Cufft::single_complex;
    if (is_real_) type = wide_ ? Cufft::double_real : Cufft::single_real;
    std::vector<long long> extents(shape.extents.begin(), shape.extents.end());
    const std::int64_t size = element_count(shape.extents);
    check_cufft(cufft().cufftSetAutoAllocation(plan_, 0));
    check_cufft(cufft().cufftMakePlanMany64(plan_, static_cast<int>(extents.size()), extents.data(), nullptr,
                                            1, size, nullptr, 1, is_real_ ? size / 2 + 1 : size, type,
                                            shape.batch, &work_bytes_));
  }

  std::int64_t work_bytes() const override { return static_cast<std::int64_t>(work_bytes_); }

  bool reads_elsewhere() const override { return true; }

  void run(Address in, Address out, Address work, bool inverse) override {
    const Queue::Scope scope(queue_);
    check_cufft(cufft().cufftSetStream(plan_, queue_.stream()));
    check_cufft(cufft().cufftSetWorkArea(plan_, work));
    if (is_real_) return check_cufft((wide_ ? cufft().cufftExecD2Z : cufft().cufftExecR2C)(plan_, in, out));
    check_cufft((wide_ ? cufft().cufftExecZ2Z : cufft().cufftExecC2C)(plan_, in, out, inverse ? 1 : -1));
  }

 private:
  Queue& queue_;
  int plan_ = 0;
  bool wide_ = false;
  bool is_real_ = false;
  std::size_t work_bytes_ = 0;
};

}  // namespace

std::string cufft_version() {
  int version = 0;
  check_cufft(cufft().cufftGetVersion(&version));
  return fmt::format("cuFFT {}.{}", version / 1000, version / 100 % 10);
}

std::unique_ptr<FftPlan> plan_cufft(Queue& queue, const FftShape& shape) {
  const Queue::Scope scope(queue);
  auto plan = std::make_unique<CufftPlan>(queue);
  plan->prepare(shape);
  return plan;
}

}  // namespace kernlink::cuda
