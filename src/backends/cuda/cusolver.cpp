#include <algorithm>
#include <vector>

#include "backends/cuda/dense.hpp"
#include "backends/cuda/toolkit.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"

extern "C" {
int cusolverGetProperty(int property, int* value);
int cusolverDnCreate(void** handle);
int cusolverDnCreateParams(void** parameters);
int cusolverDnSetStream(void* handle, CUstream stream);
int cusolverDnXgetrf_bufferSize(void* handle, void* parameters, std::int64_t m, std::int64_t n, int type,
                                CUdeviceptr a, std::int64_t leading, int arithmetic,
                                std::size_t* device_bytes, std::size_t* host_bytes);
int cusolverDnXgetrf(void* handle, void* parameters, std::int64_t m, std::int64_t n, int type, CUdeviceptr a,
                     std::int64_t leading, CUdeviceptr pivots, int arithmetic, CUdeviceptr work,
                     std::size_t device_bytes, void* host_work, std::size_t host_bytes, CUdeviceptr status);
int cusolverDnXgetrs(void* handle, void* parameters, int transposed, std::int64_t m, std::int64_t n,
                     int a_type, CUdeviceptr a, std::int64_t a_leading, CUdeviceptr pivots, int b_type,
                     CUdeviceptr b, std::int64_t b_leading, CUdeviceptr status);
int cusolverDnXpotrf_bufferSize(void* handle, void* parameters, int upper, std::int64_t m, int type,
                                CUdeviceptr a, std::int64_t leading, int arithmetic,
                                std::size_t* device_bytes, std::size_t* host_bytes);
int cusolverDnXpotrf(void* handle, void* parameters, int upper, std::int64_t m, int type, CUdeviceptr a,
                     std::int64_t leading, int arithmetic, CUdeviceptr work, std::size_t device_bytes,
                     void* host_work, std::size_t host_bytes, CUdeviceptr status);
int cusolverDnXgesvd_bufferSize(void* handle, void* parameters, signed char u_job, signed char vh_job,
                                std::int64_t m, std::int64_t n, int a_type, CUdeviceptr a,
                                std::int64_t a_leading, int s_type, CUdeviceptr s, int u_type, CUdeviceptr u,
                                std::int64_t u_leading, int vh_type, CUdeviceptr vh, std::int64_t vh_leading,
                                int arithmetic, std::size_t* device_bytes, std::size_t* host_bytes);
int cusolverDnXgesvd(void* handle, void* parameters, signed char u_job, signed char vh_job, std::int64_t m,
                     std::int64_t n, int a_type, CUdeviceptr a, std::int64_t a_leading, int s_type,
                     CUdeviceptr s, int u_type, CUdeviceptr u, std::int64_t u_leading, int vh_type,
                     CUdeviceptr vh, std::int64_t vh_leading, int arithmetic, CUdeviceptr work,
                     std::size_t device_bytes, void* host_work, std::size_t host_bytes, CUdeviceptr status);
}

namespace kernlink::cuda {
namespace {

struct CusolverFunctions {
  static constexpr int allocation_failed = 2;
  SharedLibrary library{toolkit_paths({"libcusolver.so.12", "libcusolver.so.11"})};

  KERNLINK_IMPORT(cusolverGetProperty);
  KERNLINK_IMPORT(cusolverDnCreate);
  KERNLINK_IMPORT(cusolverDnCreateParams);
  KERNLINK_IMPORT(cusolverDnSetStream);
  KERNLINK_IMPORT(cusolverDnXgetrf_bufferSize);
  KERNLINK_IMPORT(cusolverDnXgetrf);
  KERNLINK_IMPORT(cusolverDnXgetrs);
  KERNLINK_IMPORT(cusolverDnXpotrf_bufferSize);
  KERNLINK_IMPORT(cusolverDnXpotrf);
  KERNLINK_IMPORT(cusolverDnXgesvd_bufferSize);
  KERNLINK_IMPORT(cusolverDnXgesvd);
};

void check_cusolver(int status) {
  if (status == CusolverFunctions::allocation_failed)
    fail<OutOfMemory>("cuSOLVER has no room for its own data");
  if (status != 0) fail<DeviceError>("cuSOLVER failed with status {}", status);
}

/// It lasts as long as its device, which is never destroyed.
class Cusolver final : public DenseLibrary {
 public:
  explicit Cusolver(Queue& queue) : queue_(queue) {}

  std::string name() const override {
    int major = 0, minor = 0;
    check_cusolver(api_.cusolverGetProperty(0, &major));
    check_cusolver(api_.cusolverGetProperty(1, &minor));
    return fmt::format("cuSOLVER {}.{}", major, minor);
  }

  std::int64_t work_bytes(const DenseCall& call) override {
    const Queue::Scope scope(queue_);
    const Lock lock(mutex_);
    return pivot_bytes(call) + static_cast<std::int64_t>(needs(call).first);
  }

  void run(const DenseCall& call, Address pivots, std::int64_t /*work_bytes*/) override {
    const Queue::Scope scope(queue_);
    const Lock lock(mutex_);
    const auto [device_bytes, host_bytes] = needs(call);
    std::vector<std::byte> host(host_bytes);
    check_cusolver(api_.cusolverDnSetStream(handle_, queue_.stream()));
    const Address work = pivots + pivot_bytes(call);
    const std::int64_t m = call.m, n = call.n, size = call.dtype.size(),
                       real_size = call.dtype.is_complex() ? size / 2 : size;
    const int type = data_type(call.dtype);
    for (std::int64_t index = 0; index < call.batch; ++index) {
      const auto at = [&](int operand, std::int64_t bytes) {
        return call.operands[operand].block + index * bytes;
      };
      if (call.kind == DenseCall::Kind::solve) {
        check_cusolver(api_.cusolverDnXgetrf(handle_, parameters_, m, m, type, at(0, m * m * size), m, pivots,
                                             type, work, device_bytes, host.data(), host_bytes, at(2, 4)));
        check_cusolver(api_.cusolverDnXgetrs(handle_, parameters_, 0, m, n, type, at(0, m * m * size), m,
                                             pivots, type, at(1, m * n * size), m, at(2, 4)));
      } else if (call.kind == DenseCall::Kind::cholesky) {
        check_cusolver(api_.cusolverDnXpotrf(handle_, parameters_, 0, m, type, at(0, m * m * size), m, type,
                                             work, device_bytes, host.data(), host_bytes, at(1, 4)));
      } else {
        check_cusolver(api_.cusolverDnXgesvd(handle_, parameters_, job(call), job(call), m, n, type,
                                             at(0, m * n * size), m, type % 2, at(1, n * real_size), type,
                                             at(3, m * call.k * size), m, type,
                                             at(4, call.k == 0 ? 0 : n * n * size), n, type, work,
                                             device_bytes, host.data(), host_bytes, at(2, 4)));
      }
      if (host_bytes > 0) queue_.wait(queue_.selected());
    }
  }

 private:
  static std::int64_t pivot_bytes(const DenseCall& call) { return rounded_up(8 * call.m, 256); }
  static signed char job(const DenseCall& call) { return call.k == 0 ? 'N' : call.k == call.m ? 'A' : 'S'; }

  /// The bytes of workspace on the device and on the host.
  std::pair<std::size_t, std::size_t> needs(const DenseCall& call) {
    if (handle_ == nullptr) check_cusolver(api_.cusolverDnCreate(&handle_));
    if (parameters_ == nullptr) check_cusolver(api_.cusolverDnCreateParams(&parameters_));
    const std::int64_t m = call.m, n = call.n;
    const int type = data_type(call.dtype);
    std::size_t device = 0, host = 0;
    if (call.kind == DenseCall::Kind::solve) {
      check_cusolver(
          api_.cusolverDnXgetrf_bufferSize(handle_, parameters_, m, m, type, 0, m, type, &device, &host));
    } else if (call.kind == DenseCall::Kind::cholesky) {
      check_cusolver(
          api_.cusolverDnXpotrf_bufferSize(handle_, parameters_, 0, m, type, 0, m, type, &device, &host));
    } else {
      check_cusolver(api_.cusolverDnXgesvd_bufferSize(handle_, parameters_, job(call), job(call), m, n, type,
                                                      0, m, type % 2, 0, type, 0, m, type, 0, n, type,
                                                      &device, &host));
    }
    return {device, host};
  }

  Queue& queue_;
  const CusolverFunctions& api_ =
      opened<CusolverFunctions>("cuSOLVER", "the CUDA toolkit, or Python's kernlink[cuda]");
  Mutex mutex_;
  void* handle_ = nullptr;
  void* parameters_ = nullptr;
};

}  // namespace

std::unique_ptr<DenseLibrary> open_cusolver(Queue& queue) { return std::make_unique<Cusolver>(queue); }

}  // namespace kernlink::cuda
