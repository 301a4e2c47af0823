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
int cusolverDnXgeqrf_bufferSize(void* handle, void* parameters, std::int64_t m, std::int64_t n, int a_type,
                                CUdeviceptr a, std::int64_t leading, int scale_type, CUdeviceptr scales,
                                int arithmetic, std::size_t* device_bytes, std::size_t* host_bytes);
int cusolverDnXgeqrf(void* handle, void* parameters, std::int64_t m, std::int64_t n, int a_type,
                     CUdeviceptr a, std::int64_t leading, int scale_type, CUdeviceptr scales, int arithmetic,
                     CUdeviceptr work, std::size_t device_bytes, void* host_work, std::size_t host_bytes,
                     CUdeviceptr status);
int cusolverDnXsyevd_bufferSize(void* handle, void* parameters, int with_vectors, int upper, std::int64_t m,
                                int a_type, CUdeviceptr a, std::int64_t leading, int value_type,
                                CUdeviceptr values, int arithmetic, std::size_t* device_bytes,
                                std::size_t* host_bytes);
int cusolverDnXsyevd(void* handle, void* parameters, int with_vectors, int upper, std::int64_t m, int a_type,
                     CUdeviceptr a, std::int64_t leading, int value_type, CUdeviceptr values, int arithmetic,
                     CUdeviceptr work, std::size_t device_bytes, void* host_work, std::size_t host_bytes,
                     CUdeviceptr status);
}

namespace kernlink::cuda {
namespace {

struct CusolverFunctions {
  static constexpr int allocation_failed = 2;
  SharedLibrary library{library_paths(Library::cusolver)};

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
  KERNLINK_IMPORT(cusolverDnXgeqrf_bufferSize);
  KERNLINK_IMPORT(cusolverDnXgeqrf);
  KERNLINK_IMPORT(cusolverDnXsyevd_bufferSize);
  KERNLINK_IMPORT(cusolverDnXsyevd);
};

// These are looked up when they are called. Xgeev came with CUDA 12.6.
using OrgqrSizer = int(void* handle, int m, int n, int k, CUdeviceptr a, int leading, CUdeviceptr scales,
                       int* count);
using Orgqr = int(void* handle, int m, int n, int k, CUdeviceptr a, int leading, CUdeviceptr scales,
                  CUdeviceptr work, int count, CUdeviceptr status);
template <class... Workspace>
using GeevWith = int(void* handle, void* parameters, int with_left, int with_right, std::int64_t m,
                     int a_type, CUdeviceptr a, std::int64_t a_leading, int value_type, CUdeviceptr values,
                     int left_type, CUdeviceptr left, std::int64_t left_leading, int right_type,
                     CUdeviceptr right, std::int64_t right_leading, int arithmetic, Workspace... workspace);
using GeevSizer = GeevWith<std::size_t*, std::size_t*>;
using Geev = GeevWith<CUdeviceptr, std::size_t, void*, std::size_t, CUdeviceptr>;
using PotrfBatched = int(void* handle, int upper, int m, CUdeviceptr table, int leading, CUdeviceptr statuses,
                         int batch);
template <class... Workspace>
using SyevWith = int(void* handle, void* parameters, int with_vectors, int upper, std::int64_t m, int a_type,
                     CUdeviceptr a, std::int64_t leading, int value_type, CUdeviceptr values, int arithmetic,
                     Workspace... workspace, std::int64_t batch);
using SyevSizer = SyevWith<std::size_t*, std::size_t*>;
using Syev = SyevWith<CUdeviceptr, std::size_t, void*, std::size_t, CUdeviceptr>;

/// XsyevBatched's workspace is many times its matrices, so a long batch goes in parts.
constexpr std::int64_t most_together = 2048;
constexpr std::size_t most_work_bytes = 1 << 30;

void check_cusolver(int status) {
  if (status == CusolverFunctions::allocation_failed)
    fail<OutOfMemory>("cuSOLVER has no room for its own data");
  if (status != 0) fail<DeviceError>("cuSOLVER failed with status {}", status);
}

/// It lasts as long as its device, which is never destroyed.
class Cusolver final : public DenseLibrary {
 public:
  explicit Cusolver(Queue& queue) : queue_(queue) {}

  std::string name() const override { return fmt::format("cuSOLVER {}.{}", version_[0], version_[1]); }

  std::int64_t work_bytes(const DenseCall& call) override {
    const Queue::Scope scope(queue_);
    const Lock lock(mutex_);
    if (is_for_cublas(call)) return cublas().work_bytes(call);
    if (is_batch_of_cholesky(call)) return table_bytes(call);
    return pivot_bytes(call) + static_cast<std::int64_t>(needs(call).device_bytes);
  }

  void run(const DenseCall& call, Address pivots, std::int64_t work_bytes) override {
    const Queue::Scope scope(queue_);
    const Lock lock(mutex_);
    if (is_for_cublas(call)) return cublas().run(call, pivots, work_bytes);
    Workspace work = needs(call);
    std::vector<std::byte> host(work.host_bytes);
    work.pivots = pivots;
    work.device = pivots + pivot_bytes(call);
    work.host = host.data();
    check_cusolver(api_.cusolverDnSetStream(handle_, queue_.stream()));
    if (is_batch_of_cholesky(call)) return factor_definite_batch(call, pivots);
    for (std::int64_t index = 0; index < call.batch; index += work.together) {
      factor(call, index, work);
      if (work.host_bytes > 0) queue_.wait(queue_.selected());
    }
  }

 private:
  struct Workspace {
    /// While it is 0, a routine is asked only for the sizes.
    Address device = 0;
    Address pivots = 0;
    void* host = nullptr;
    std::size_t device_bytes = 0, host_bytes = 0;
    /// The matrices that one call of a routine takes.
    std::int64_t together = 1;
  };

  static bool is_batch_of_cholesky(const DenseCall& call) {
    return call.kind == DenseCall::Kind::cholesky && call.is_wide_batch();
  }

  DenseLibrary& cublas() {
    if (!cublas_) cublas_ = open_cublas(queue_);
    return *cublas_;
  }

  /// XsyevBatched came with cuSOLVER 11.7.1.
  bool is_for_batched_eigh(const DenseCall& call) const {
    return call.kind == DenseCall::Kind::eigh && call.is_checked && version_ >= std::array{11, 7, 1};
  }

  std::array<int, 3> version() const {
    std::array<int, 3> parts{};
    for (int part = 0; part < 3; ++part) check_cusolver(api_.cusolverGetProperty(part, &parts.at(part)));
    return parts;
  }

  void factor_definite_batch(const DenseCall& call, CUdeviceptr table) const {
    const int m = static_cast<int>(call.m);
    check_cusolver(routine<PotrfBatched>(fmt::format("{}potrfBatched", letter_of(call.dtype)))(
        handle_, 0, m, write_table(queue_, table, call, 0, call.m * m), m, call.operands[1].block,
        static_cast<int>(call.batch)));
  }

  static std::int64_t pivot_bytes(const DenseCall& call) { return rounded_up(8 * call.m, 256); }

  Workspace needs(const DenseCall& call) {
    if (handle_ == nullptr) check_cusolver(api_.cusolverDnCreate(&handle_));
    if (parameters_ == nullptr) check_cusolver(api_.cusolverDnCreateParams(&parameters_));
    Workspace work;
    if (is_for_batched_eigh(call)) work.together = std::min(call.batch, most_together);
    factor(call, 0, work);
    while (work.together > 1 && work.device_bytes > most_work_bytes) {
      work.together /= 2;
      factor(call, 0, work);
    }
    return work;
  }

  /// Runs the routine for the matrices from `index` of the batch, or only sets the sizes in `work`.
  void factor(const DenseCall& call, std::int64_t index, Workspace& work) const {
    const std::int64_t m = call.m, n = call.n, k = call.k, size = call.dtype.size();
    const std::int64_t real_size = call.dtype.is_complex() ? size / 2 : size;
    // CUDA's code for a complex type is 4 more than that for its parts.
    const int type = data_type(call.dtype), real_type = type % 2, with_vectors = k > 0 ? 1 : 0;
    const auto at = [&](int operand, std::int64_t bytes) -> CUdeviceptr {
      return call.operands[operand].block + index * bytes;
    };
    const CUdeviceptr a = at(0, m * (call.kind == DenseCall::Kind::solve ? m : n) * size);
    const CUdeviceptr status = at(call.kind == DenseCall::Kind::cholesky ? 1 : 2, 4);
    const auto invoke = [&](auto* sizer, auto* routine, auto... arguments) {
      check_cusolver(work.device == 0
                         ? sizer(handle_, parameters_, arguments..., &work.device_bytes, &work.host_bytes)
                         : routine(handle_, parameters_, arguments..., work.device, work.device_bytes,
                                   work.host, work.host_bytes, status));
    };
    if (is_for_batched_eigh(call)) {
      const auto invoke_for_batch = [&](auto* function, auto... workspace) {
        check_cusolver(function(handle_, parameters_, with_vectors, 0, m, type, a, m, real_type,
                                at(1, m * real_size), type, workspace...,
                                std::min(work.together, call.batch - index)));
      };
      if (work.device == 0)
        return invoke_for_batch(routine<SyevSizer>("XsyevBatched_bufferSize"), &work.device_bytes,
                                &work.host_bytes);
      return invoke_for_batch(routine<Syev>("XsyevBatched"), work.device, work.device_bytes, work.host,
                              work.host_bytes, status);
    }
    switch (call.kind) {
      case DenseCall::Kind::cholesky:
        return invoke(api_.cusolverDnXpotrf_bufferSize, api_.cusolverDnXpotrf, 0, m, type, a, m, type);
      case DenseCall::Kind::svd: {
        signed char job = k == m ? 'A' : 'S';
        if (k == 0) job = 'N';
        return invoke(api_.cusolverDnXgesvd_bufferSize, api_.cusolverDnXgesvd, job, job, m, n, type, a, m,
                      real_type, at(1, n * real_size), type, at(3, m * k * size), m, type,
                      at(4, with_vectors * n * n * size), n, type);
      }
      case DenseCall::Kind::polar_svd:
        return decompose_polar(work, status, 1, k < m ? 1 : 0, m, n, type, a, m, real_type,
                               at(1, n * real_size), type, at(3, m * k * size), m, type, at(4, n * n * size),
                               n, type);
      case DenseCall::Kind::qr:
        return invoke(api_.cusolverDnXgeqrf_bufferSize, api_.cusolverDnXgeqrf, m, n, type, a, m, type,
                      at(1, std::min(m, n) * size), type);
      case DenseCall::Kind::eigh:
        return invoke(api_.cusolverDnXsyevd_bufferSize, api_.cusolverDnXsyevd, with_vectors, 0, m, type, a, m,
                      real_type, at(1, m * real_size), type);
      case DenseCall::Kind::eig:
        return invoke(routine<GeevSizer>("Xgeev_bufferSize"), routine<Geev>("Xgeev"), 0, with_vectors, m,
                      type, a, m, real_type + 4, at(1, 2 * m * real_size), type, CUdeviceptr{0}, m, type,
                      at(3, m * k * size), m, type);
      case DenseCall::Kind::form_q: return form_q(call, a, at(1, k * size), status, work);
      default: break;
    }
    if (work.device == 0) {
      return check_cusolver(api_.cusolverDnXgetrf_bufferSize(handle_, parameters_, m, m, type, a, m, type,
                                                             &work.device_bytes, &work.host_bytes));
    }
    const CUdeviceptr pivots = call.kind == DenseCall::Kind::lu ? at(1, 8 * m) : work.pivots;
    check_cusolver(api_.cusolverDnXgetrf(handle_, parameters_, m, m, type, a, m, pivots, type, work.device,
                                         work.device_bytes, work.host, work.host_bytes, status));
    if (call.kind == DenseCall::Kind::solve) {
      check_cusolver(api_.cusolverDnXgetrs(handle_, parameters_, 0, m, n, type, a, m, pivots, type,
                                           at(1, m * n * size), m, status));
    }
  }

  /// Xgesvdp perturbs a matrix that is nearly singular, and tells the host by how much.
  template <class... Arguments>
  void decompose_polar(Workspace& work, CUdeviceptr status, Arguments... arguments) const {
    if (work.device == 0) {
      using Sizer = int(void*, void*, Arguments..., std::size_t*, std::size_t*);
      return check_cusolver(routine<Sizer>("Xgesvdp_bufferSize")(handle_, parameters_, arguments...,
                                                                 &work.device_bytes, &work.host_bytes));
    }
    using Routine =
        int(void*, void*, Arguments..., CUdeviceptr, std::size_t, void*, std::size_t, CUdeviceptr, double*);
    double perturbation = 0;
    check_cusolver(routine<Routine>("Xgesvdp")(handle_, parameters_, arguments..., work.device,
                                               work.device_bytes, work.host, work.host_bytes, status,
                                               &perturbation));
    const int failed = 1;
    if (perturbation != 0)
      queue_.check(queue_.driver.cuMemcpyHtoDAsync(status, &failed, sizeof failed, queue_.stream()),
                   "upload");
  }

  /// This routine has a name for each type, and counts its workspace in elements.
  void form_q(const DenseCall& call, CUdeviceptr a, CUdeviceptr scales, CUdeviceptr status,
              Workspace& work) const {
    const std::string name = letter_of(call.dtype) + std::string(call.dtype.is_complex() ? "ungqr" : "orgqr");
    const int m = static_cast<int>(call.m), n = static_cast<int>(call.n), k = static_cast<int>(call.k);
    int count = static_cast<int>(work.device_bytes / call.dtype.size());
    if (work.device != 0)
      return check_cusolver(routine<Orgqr>(name)(handle_, m, n, k, a, m, scales, work.device, count, status));
    check_cusolver(routine<OrgqrSizer>(name + "_bufferSize")(handle_, m, n, k, a, m, scales, &count));
    work.device_bytes = count * call.dtype.size();
  }

  template <class Function>
  Function* routine(const std::string& name) const {
    return reinterpret_cast<Function*>(api_.library.symbol(("cusolverDn" + name).c_str()));
  }

  Queue& queue_;
  const CusolverFunctions& api_ = opened<CusolverFunctions>("cuSOLVER", toolkit_advice());
  const std::array<int, 3> version_ = version();
  std::unique_ptr<DenseLibrary> cublas_;
  Mutex mutex_;
  void* handle_ = nullptr;
  void* parameters_ = nullptr;
};

}  // namespace

std::unique_ptr<DenseLibrary> open_cusolver(Queue& queue) { return std::make_unique<Cusolver>(queue); }

}  // namespace kernlink::cuda
